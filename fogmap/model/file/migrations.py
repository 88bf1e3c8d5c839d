"""From each earlier format of `model.json` to the next. The arrays beside it stay as they are."""

from typing import Any

from fogmap.model.targets import visibility_classes

# JSON that no schema has checked yet. Whatever it lacks raises an error, and counts as damage.
Json = dict[str, Any]


def upgraded(model: Json, number: int) -> Json:
    """A model of the format with this number, in the newest format."""
    steps = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3, 4: _from_format_4}
    while number in steps:
        model = steps[number](model)
        number += 1
    return model


def _from_format_1(model: Json) -> Json:
    # A `pattern` under 1 flattened the whole map to the mean of whichever stations were blended
    # in. What it shows still holds: that the model's contrasts between places were too large.
    model["blending"]["contrast"] = 0.0 if model["blending"].pop("pattern") == 1 else 0.5
    if model["source"]:
        model["source"]["sample"] = None
    renamed: dict[str, str] = {}
    for predictor in model["predictors"]:
        predictor["trained_hours"] = None
        for member in predictor["members"]:
            member |= {"on_trained_hours": None, "sharpness": 1.0}
        target = predictor["target"]
        if target["bounds"]:  # Its classes were named by their upper bounds alone.
            names = visibility_classes(target["bounds"])
            renamed |= zip(target["categories"], names, strict=True)
            target["categories"] = list(names)
    if model["skill"]:
        for table, column in (
            ("reliability", "category"),
            ("confusion", "observed"),
            ("confusion", "predicted"),
        ):
            cells = model["skill"][table][column]
            cells[:] = [renamed.get(cell, cell) for cell in cells]
    return model


def _from_format_2(model: Json) -> Json:
    """Format 2 gave each record a "type", and spread a correction over three of them."""
    unchanged = ("features", "has_lead_dimension", "day_offset", "seasons", "stations", "period")
    source, applicability = model["source"], model["applicability"]
    return {name: model[name] for name in (*unchanged, "notes", "importance")} | {
        "target": _untyped(model["predictors"][0]["target"]),
        "predictors": [_predictor_of_format_2(each, model) for each in model["predictors"]],
        "downscaling": model["downscaling"] and _downscaling_of_format_2(model["downscaling"]),
        "definition": _untyped(model["definition"])
        | {"screen_snow": bool(model["definition"]["screen_snow"])},
        "blending": _untyped(model["blending"]),
        "intervals": {key: each["offsets"] for key, each in model["intervals"].items()},
        "applicability": applicability
        and {
            "traits": ["elevation", "relative_height"],
            "features": applicability["columns"],
            "scale": applicability["scale"],
            "station_months": applicability["points"],
            "limit": applicability["limit"],
        },
        "source": source and _untyped(source) | {"sample": _untyped(source["sample"])},
        "skill": _untyped(model["skill"]),
    }


def _from_format_3(model: Json) -> Json:
    return model | {"place_model": None, "count_stations": 0}


def _from_format_4(model: Json) -> Json:
    unmeasured: Json = {"swings": {}, "ladder": None, "interval_scales": None}
    unrecorded = {"training": "", "provenance": {"history": [], "inputs": [], "credits": []}}
    return model | unmeasured | unrecorded


def _predictor_of_format_2(predictor: Json, model: Json) -> Json:
    members = [
        {
            "name": member["name"],
            "classifier": _classifier_of_format_2(member["classifier"]),
            "classes": member["classes"],
            "correction": _correction_of_format_2(member, predictor, model),
            "fill_values": member["fill"],
            "sharpness": member["sharpness"],
            "rescaling": _untyped(member["scaling"]),
            "lightgbm_text": model["boosters"].get(f"{predictor['lead']} {member['name']}"),
        }
        for member in predictor["members"]
    ]
    return {
        "lead": predictor["lead"],
        "members": members,
        "needs_all_of": predictor["required"],
        "needs_any_of": predictor["current"],
        "needs_every_variable": predictor["needs_every_variable"],
        "class_weights": predictor["class_weights"],
        "chooses_median": predictor["picks_median"],
    }


def _correction_of_format_2(member: Json, predictor: Json, model: Json) -> Json:
    adjustments = []
    if predictor["trained_hours"] and member["on_trained_hours"]:
        edges = predictor["trained_hours"]
        curve = _untyped(member["on_trained_hours"])
        adjustments.append({"type": "training days", "edges": edges, "curve": curve})
    return {
        "method": model["correction"],
        "adjustments": adjustments,
        "threshold": member["calibration"]["threshold"],
        "hourly": _untyped(member["calibration"]["hourly"]),
        "daily": _untyped(member["calibration"]["daily"]),
    }


def _classifier_of_format_2(classifier: Json) -> Json:
    if classifier["type"] == "Trees":
        return {
            "type": "trees",
            "forests": [_untyped(forest) for forest in classifier["forests"]],
            "log_odds": classifier["log_odds"],
            "feature_count": classifier["n_features"],
        }
    if classifier["type"] == "Linear":
        arrays = {key: classifier[key] for key in ("mean", "scale", "coefficients", "intercepts")}
        return {"type": "linear", **arrays, "thresholds": classifier["cuts"]}
    return {"type": "estimator", **classifier["estimator"], "columns": classifier["names"]}


def _downscaling_of_format_2(downscaling: Json) -> Json:
    orography = None
    if terrain := downscaling["terrain"]:
        orography = {
            "crs": "EPSG:4326",
            "x": terrain["grid"]["longitude"],
            "y": terrain["grid"]["latitude"],
            "steps": terrain["grid"]["steps"],
            "height": terrain["height"],
            "surveyed": terrain["surveyed"],
        }
    return {
        "neighbours": downscaling["neighbours"],
        "variograms": {name: _untyped(each) for name, each in downscaling["variograms"].items()},
        "orography": orography,
        "ignores_height": downscaling["level"],
    }


def _untyped(record: Json) -> Json:
    """Without its "type". An absent record stays None."""
    return record and {key: value for key, value in record.items() if key != "type"}
