import numpy as np
import pytest

import fogmap
from fogmap.model.targets import Target
from tests.helpers import make_obs

NAN = np.nan


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ({"visibility": 999}, 1),
        ({"visibility": 1000}, 0),
        ({"visibility": NAN, "relative_humidity": 100}, NAN),
        ({"visibility": 500, "relative_humidity": 87, "t2m": 280}, 0),
        ({"visibility": 500, "relative_humidity": 88, "t2m": 280}, 1),
        ({"visibility": 500, "relative_humidity": 60}, 0),
        ({"visibility": 500, "relative_humidity": 80, "t2m": 258}, 1),  # 93% over ice.
        ({"visibility": 500, "t2m": 290, "d2m": 280}, 0),
        ({"visibility": 500, "relative_humidity": NAN, "tp": NAN}, 1),
        ({"visibility": 500, "tp": 0.014}, 1),
        ({"visibility": 500, "tp": 0.0141}, 0),
        ({"visibility": 500, "present_weather": 4}, 0),
        ({"visibility": 500, "present_weather": 5}, 1),
    ],
)
def test_what_counts_as_fog(report, expected):
    np.testing.assert_equal(fogmap.FogDefinition()(make_obs(**report)).item(), expected)


def test_each_threshold_is_an_option():
    obs = make_obs(visibility=1500, relative_humidity=70, tp=0.02, present_weather=4)
    assert (
        fogmap.FogDefinition(2000, min_humidity=60, max_rain=30, screen_snow=False)(obs).item() == 1
    )


def test_classes():
    obs = make_obs(
        visibility=[500, 501, 1000, 5000, 5001, NAN], present_weather=[0, 1, 3, 6, 4, NAN]
    )
    labels = {
        name: Target.named(name).labels(obs, None).values[0] for name in ("visibility", "weather")
    }
    np.testing.assert_equal(
        labels, {"visibility": [0, 1, 1, 2, 3, NAN], "weather": [0, 1, 2, 3, 3, NAN]}
    )
