import json

import numpy as np
import pytest

import fogmap
from fogmap.correct.swing import Swing


def counts(share, years, seed=0):
    """(year, season, site). The model follows each season's true departure by this share."""
    random = np.random.default_rng(seed)
    usual = random.uniform(10, 40, (4, 60))
    departure = random.normal(0, 0.25, (years, 4, 1))
    return usual * (1 + share * departure), random.poisson(usual * (1 + departure).clip(0))


@pytest.mark.parametrize("share", [0.5, 1.0])
def test_the_share_is_recovered_and_chance_at_a_station_is_no_part_of_it(share):
    swing = Swing.of(*counts(share, 30))
    assert swing.share == pytest.approx(share, rel=0.04) and swing.error < 0.05
    assert swing.scatter == pytest.approx(1, abs=0.1)  # That of a Poisson count.


def test_few_years_are_doubted_and_one_tells_nothing():
    assert Swing.of(*counts(0.5, 2)).error > 3 * Swing.of(*counts(0.5, 30)).error
    assert Swing.of(*counts(0.5, 1)) is None and Swing.of(*counts(0, 30)) is None


def test_a_saved_dutch_model_passes_its_swing_to_its_maps(dutch, dutch_model, tmp_path):
    dutch_model.save(tmp_path / "fog.model")
    maps = dutch.cube.fog.fog_days(fogmap.load_model(tmp_path / "fog.model"), dutch.dem)
    swing = json.loads(maps.attrs["swing"])
    assert swing["season"] == dutch_model.intervals["season"].swing._asdict()
    assert 0.4 < swing["season"]["share"] < 1.1 and 0.8 < swing["season blended"]["share"] < 1.2
