"""The hours after each station's newest report."""

from collections.abc import Iterator
from datetime import tzinfo

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.apply.classifier import as_model
from fogmap.apply.home import station_places
from fogmap.apply.predict import predict
from fogmap.calendar.clock import HOUR, Zone, civil_zone
from fogmap.derive.feature_set import FeatureSet
from fogmap.errors import InputError, ModelError, TooLittleData, warn
from fogmap.geo.points import as_places
from fogmap.model.model import Model
from fogmap.model.source import Source
from fogmap.model.targets import Target
from fogmap.read.humidity import relative_humidity
from fogmap.read.stations import latest
from fogmap.read.stations.latest import Latest
from fogmap.read.weather import as_weather, is_cube

SKILL_COLUMNS = {"skill": "baseline", "skill_over_persistence": "persistence"}


def forecast(obs: xr.Dataset, model: Model, *, timezone: Zone | None = None) -> pd.DataFrame:
    """A row for each station and lead, from a day of reports or more.

    `issued` is the time of the newest report, and `time` the hour that the row is valid for, both
    in UTC. `local_time` is that hour on the station's own clock, or in `timezone`. `predicted` is
    the likeliest class, and `cautious` the choice that misses less fog. Last come the probability
    of each class and, for visibility, the chance of falling to each bound.

    `skill` is the share of climatology's error that the model avoided at that lead, on held-out
    hours. At 0, a forecast says no more than the season and the time of day do.
    `skill_over_persistence` is the same against forecasting from the last report alone.
    """
    obs = as_weather(obs)
    if is_cube(obs):
        raise InputError("forecast takes stations' reports. On a cube, use predict.")
    if "wind_speed" in obs and "wind_direction" not in obs:  # It was calm or variable throughout.
        obs = obs.assign(wind_direction=xr.full_like(obs.wind_speed, np.nan).drop_attrs())
    model, feature_set = as_model(model, obs)
    _check_can_forecast(model, obs)

    newest_reports = latest.of_stations(obs)
    rows, too_short = [], []
    for station in obs.station.values:
        record = obs.sel(station=[station])
        hours = _hours_reported(record, feature_set)
        if not len(hours):
            warn(f"{station} reports none of the weather that the model needs.")
            continue
        issued = last_hour = hours[-1]
        recent = record.sel(time=slice(last_hour - feature_set.hours_before * HOUR, last_hour))
        report = newest_reports.get(str(station))
        # After a selection in time, the reader's newest report is not this record's.
        if report and report.last_hour == last_hour:
            recent = _with_report(recent, report)
            issued = report.time.astype(last_hour.dtype)
        if not _is_long_enough(recent, feature_set):
            too_short.append(str(station))
            continue
        found = list(_rows(predict(recent, model).isel(station=0), model, recent.time.values[-1]))
        if any(row["predicted"] is None for row in found):
            warn(f"The last report of {station} lacks weather that the model cannot do without.")
        zone = _zone_of(record, model, timezone)
        for row in found:
            local_time = pd.Timestamp(row["time"], tz="UTC").tz_convert(zone)
            rows.append({"station": str(station), "issued": issued, "local_time": local_time} | row)

    if too_short and feature_set.context:
        problem = (
            f"A forecast needs reports from the last {feature_set.context.before} hours or more, "
            f"and is best with a day's. They are lacking at {', '.join(too_short)}."
        )
        if not rows:
            raise TooLittleData(problem)
        warn(problem)
    columns = ["station", "issued", "time", "local_time", "lead", "predicted", "cautious"]
    columns += [*SKILL_COLUMNS, *model.target.categories, *_chances(model.target)]
    return pd.DataFrame(rows, columns=columns)


def _zone_of(record: xr.Dataset, model: Model, timezone: Zone | None) -> tzinfo:
    """A station with no position has the one that the model knows, or else its days' clock."""
    place = as_places(record)
    if not place.has_position.all() and model.stations is not None:
        place = station_places(model)[(model.stations.station == record.station.item()).to_numpy()]
    return civil_zone(timezone, place, record.attrs.get("day_offset", model.day_offset or 0))


def _check_can_forecast(model: Model, obs: xr.Dataset) -> None:
    if not all(model.leads):
        raise ModelError("The model does not look ahead. Train one with lead=.")
    if model.source and not model.source.is_like(Source.of(obs)):
        raise ModelError(
            f"The model was fitted on {model.source}. To forecast from reports, train on reports."
        )


def _hours_reported(record: xr.Dataset, feature_set: FeatureSet) -> np.ndarray:
    """The hours in which a station has any of the weather that the features need."""
    reported = record[feature_set.variables].to_dataarray().notnull().any(["variable", "station"])
    return record.time.values[reported.values]


def _is_long_enough(recent: xr.Dataset, feature_set: FeatureSet) -> bool:
    if feature_set.context is None:
        return True
    return bool(feature_set.context.supports_stamps(_hours_reported(recent, feature_set))[-1])


def _with_report(recent: xr.Dataset, report: Latest) -> xr.Dataset:
    """The newest report takes the place of the hour that it falls in."""
    hour = max(report.last_hour, report.time.astype("M8[h]")).astype(recent.time.dtype)
    recent = recent.reindex(time=np.union1d(recent.time, [hour])).copy(deep=True)
    values = dict(report.values)
    if "t2m" in values and "d2m" in values:
        humidity = relative_humidity(np.array(values["t2m"]), np.array(values["d2m"]))
        values.setdefault("relative_humidity", float(humidity))
    for name in values.keys() & set(map(str, recent)):
        recent[name].loc[{"time": hour}] = values[name]
    return recent


def _rows(predicted: xr.Dataset, model: Model, hour: np.datetime64) -> Iterator[dict[str, object]]:
    predicted = predicted.compute()
    classes = model.target.categories
    for lead in model.leads:
        valid = predicted.sel(time=hour + lead * HOUR)
        valid = valid.sel(lead=lead) if "lead" in valid.dims else valid
        if model.target.is_fog:
            fog = valid.fog_probability.item()
            cautious = valid.is_fog.item()
            probabilities = np.array([1 - fog, fog])
        else:
            cautious = valid.predicted_class.item()
            probabilities = valid.class_probability.values.astype(float)
        answered = not np.isnan(cautious)
        yield {
            "time": hour + lead * HOUR,
            "lead": lead,
            "predicted": classes[probabilities.argmax()] if answered else None,
            "cautious": classes[int(cautious)] if answered else None,
            **dict(zip(classes, probabilities, strict=True)),
            **dict(zip(_chances(model.target), probabilities.cumsum(), strict=False)),
            **{
                column: model.skill.gain_over(rival, lead) if model.skill else np.nan
                for column, rival in SKILL_COLUMNS.items()
            },
        }


def _chances(target: Target) -> list[str]:
    return [f"chance of {bound:g} m or less" for bound in target.bounds]
