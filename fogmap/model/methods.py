"""A model's methods paragraph and its references. Each sentence rests on what the model holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fogmap.calendar.clock import offset_text
from fogmap.derive.catalogue import WINDOWED
from fogmap.geo.traits import is_of_land_cover, is_of_terrain
from fogmap.place.place_model import PlaceModel

if TYPE_CHECKING:
    from fogmap.model.model import Model

# By the words with which the text cites them.
REFERENCES = {
    "Chawla et al. 2002": "Chawla, N. V., K. W. Bowyer, L. O. Hall and W. P. Kegelmeyer, 2002: "
    "SMOTE: Synthetic minority over-sampling technique. Journal of Artificial Intelligence "
    "Research, 16, 321-357.",
    "Ke et al. 2017": "Ke, G., and others, 2017: LightGBM: A highly efficient gradient boosting "
    "decision tree. Advances in Neural Information Processing Systems, 30.",
    "Kim et al. 2023": "Kim, D., E. Kim and E. Kim, 2023: Performance of decision-tree-based "
    "ensemble classifiers in predicting fog frequency in ungauged areas. Weather and Forecasting, "
    "38, 2379-2393. doi:10.1175/WAF-D-23-0024.1",
    "Meyer and Pebesma 2021": "Meyer, H., and E. Pebesma, 2021: Predicting into unknown space? "
    "Estimating the area of applicability of spatial prediction models. Methods in Ecology and "
    "Evolution, 12, 1620-1633. doi:10.1111/2041-210X.13650",
    "Platt 1999": "Platt, J., 1999: Probabilistic outputs for support vector machines and "
    "comparisons to regularized likelihood methods. Advances in Large Margin Classifiers, MIT "
    "Press, 61-74.",
    "Rasmussen and Williams 2006": "Rasmussen, C. E., and C. K. I. Williams, 2006: Gaussian "
    "Processes for Machine Learning. MIT Press.",
}


def methods(model: "Model") -> str:
    """Without the skill, which holds only for some uses of the model."""
    parts = _observations, _weather, _classifier, _correction, _places, _uncertainty
    return " ".join(sentence for part in parts for sentence in part(model))


def interpolation_methods(place_model: PlaceModel) -> str:
    """For a map from counts alone."""
    return (
        f"{_usual_fog(place_model)} Each period's departures from the usual were kriged from the "
        "same sites. No weather was used."
    )


def earlier_training(model: "Model") -> str:
    """What a model that is calibrated anew says of how this one's classifier was trained."""
    if model.provenance.ends_with("calibrate"):
        return model.training
    if model.stations is None:
        return "It had been trained outside fogmap, perhaps on some of the same reports."
    return (
        f"It had been trained before, on {_stations_and_period(model)} with {model.source}. It "
        "may have seen some of the reports that it was calibrated on."
    )


def references_for(text: str) -> list[str]:
    return [reference for cited, reference in REFERENCES.items() if cited in text]


def in_a_list(words: list[str]) -> str:
    """As "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _stations_and_period(model: "Model") -> str:
    assert model.stations is not None and model.period
    stations = "one station" if len(model.stations) == 1 else f"{len(model.stations)} stations"
    return f"{stations} from {' to '.join(model.period)}"


def _observations(model: "Model") -> Iterator[str]:
    if model.stations is None or model.period is None:
        return
    fitted = "calibrated on" if model.provenance.ends_with("calibrate") else "fitted to"
    seasons = f", in {in_a_list(list(model.seasons))} only" if model.seasons else ""
    yield (
        f"The model was {fitted} {model.stations.hours.sum():,} hours of reports from "
        f"{_stations_and_period(model)}{seasons}."
    )
    if model.target.is_fog:
        fog = model.definition.in_words
        yield f"Fog is {fog[0].lower()}{fog[1:]}"
    if model.has_daily_calibration and model.day_offset is not None:
        clock = offset_text(model.day_offset)
        yield f"A fog day has an hour of fog between two midnights at {clock}."


def _weather(model: "Model") -> Iterator[str]:
    if model.source is None:
        return
    if not (model.source.is_cube and model.downscaling):
        yield "The weather was that measured at the stations."
        return
    drift = "heights ignored" if model.downscaling.ignores_height else "elevation as external drift"
    yield (
        f"The hourly weather came from {model.source}. It was kriged to each place from the "
        f"{model.downscaling.neighbours} nearest cells, with {drift} (after Kim et al. 2023)."
    )


def _classifier(model: "Model") -> Iterator[str]:
    names = [
        "LightGBM (Ke et al. 2017)" if name == "lightgbm" else f"'{name}'" for name in model.members
    ]
    kind = "The classifier was" if len(names) == 1 else "The classifiers were an ensemble of"
    predicted = (
        "fog" if model.target.is_fog else f"the classes {', '.join(model.target.categories)}"
    )
    ahead = f", {in_a_list(list(map(str, model.leads)))} h ahead" if any(model.leads) else ""
    yield f"{kind} {in_a_list(names)}, predicting {predicted}{ahead}."
    yield _features(model.features)
    if model.training:
        yield model.training


def _features(names: tuple[str, ...]) -> str:
    windowed = [WINDOWED.fullmatch(name) for name in names]
    bases = (parts["base"] if parts else name for name, parts in zip(names, windowed, strict=True))
    quantities = in_a_list([base.replace("_", " ") for base in dict.fromkeys(bases)])
    around = ", with their lags, changes, sums or means over some hours" if any(windowed) else ""
    return f"The {len(names)} features were {quantities}{around}."


def _correction(model: "Model") -> Iterator[str]:
    if not model.has_hourly_calibration:
        yield "The scores were not calibrated against observed fog."
        return
    yield "Scores for fog were calibrated by logistic regression (Platt 1999)."
    if model.has_daily_calibration and model.correction == "expected":
        yield "Fog days are the sum of each day's chance of fog, which goes by its highest score."
    elif model.has_daily_calibration:
        yield "A day counts if its highest score reaches a threshold set by the stations' fog days."


def _places(model: "Model") -> Iterator[str]:
    if model.place_model is None:
        return
    counts = f", with the counts of {model.count_stations:,} stations" * bool(model.count_stations)
    yield _usual_fog(model.place_model, counts)
    yield "The scores were shifted to match it."


def _usual_fog(place_model: PlaceModel, counts: str = "") -> str:
    traits = place_model.traits
    kinds = ["position", "elevation"]
    kinds += ["the shape of the terrain"] * any(map(is_of_terrain, traits))
    kinds += ["land cover"] * any(map(is_of_land_cover, traits))
    kinds += [f"'{name}'" for name in traits if not (is_of_terrain(name) or is_of_land_cover(name))]
    kinds += ["the classifier's own fog"] * bool(place_model.weather)
    return (
        "Each place's usual fog was estimated by Gaussian-process regression (Rasmussen and "
        f"Williams 2006) of the fog days at {len(place_model.sites):,} sites{counts}, on "
        f"{in_a_list(kinds)}."
    )


def _uncertainty(model: "Model") -> Iterator[str]:
    if model.intervals:
        yield "The 80% intervals come from the errors of the counts in cross-validation."
    if model.applicability:
        yield "Places unlike the stations are marked as not applicable (Meyer and Pebesma 2021)."
