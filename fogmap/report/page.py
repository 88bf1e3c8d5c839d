"""Put the sections in order, and write the page."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from fogmap import climate
from fogmap.atomic import replacing
from fogmap.calendar.days import day_offset_of
from fogmap.climate import station_types
from fogmap.count.meaning import EACH_HOUR
from fogmap.errors import FogmapWarning, InputError, OutputError
from fogmap.experiments.compare import Comparison
from fogmap.maps.captions import is_simulated
from fogmap.maps.selection import by_limit
from fogmap.model.definition import FogDefinition
from fogmap.model.model import Model
from fogmap.model.skill import NOT_KNOWN, Skill
from fogmap.plot.panels import thinned
from fogmap.provenance import Provenance
from fogmap.read.weather import as_weather, is_cube
from fogmap.report import findings, html, sections
from fogmap.report.blocks import Block, Text
from fogmap.report.explanations import explanations
from fogmap.report.methods import how_it_was_made
from fogmap.surface.dataset import Terrain


def write_report(
    path: str | PathLike,
    *,
    maps: xr.Dataset | None = None,
    model: Model | None = None,
    skill: Skill | None = None,
    obs: xr.Dataset | None = None,
    weather: xr.Dataset | None = None,
    dem: Terrain | None = None,
    comparison: Comparison | None = None,
    title: str | None = None,
    timezone: str | None = None,
) -> None:
    """Write one self-contained HTML page about whatever is given, replacing any page at `path`.

    `skill` defaults to the model's. A model is explained on `obs`, with the cube `weather` and
    `dem` unless it was trained on the stations' own weather. Lazy maps are computed once.
    `timezone` is that of the stations' daily cycle.
    """
    if all(each is None for each in (maps, model, skill, obs, comparison)):
        raise InputError("A report needs maps, a model, skill, stations or a comparison.")
    if Path(path).suffix.lower() not in html.SUFFIXES:
        raise OutputError(f"{path} must end in .html.")
    with replacing(path) as new:
        skill = skill or _skill_behind(maps, model)
        maps_by_limit = [] if maps is None else [*map(thinned, _each_limit(maps))]
        maps = maps_by_limit[0] if maps_by_limit else None
        obs = None if obs is None else as_weather(obs)
        weather = None if weather is None else as_weather(weather)
        attrs = {} if maps is None else maps.attrs
        recorded = FogDefinition.recorded_in(attrs)
        given = model.definition if model and not recorded else None  # For maps that record none.
        definition = recorded or given
        names = _station_names(model, obs)

        with _gathered_warnings() as left_out:
            groups, tables = None, {}
            if obs is not None:
                groups = station_types.groups(
                    obs, weather if weather and is_cube(weather) else None
                )
            if obs is not None and "visibility" in obs:
                # The stations are counted by the same days and clock as the maps.
                offset = attrs.get("day_offset", model.day_offset if model else None)
                obs = obs.assign_attrs(day_offset=day_offset_of(obs, offset))
                zone = timezone or attrs.get("timezone")
                tables = climate.summary(obs, definition=definition, timezone=zone, groups=groups)
            landmarks = tables.get("stations", model.stations if model else None)
            found = _findings(maps_by_limit, skill, tables, landmarks)
            at_stations = [*sections.stations(tables, names)]
            if obs is not None and all(each is None for each in (maps, model, skill, comparison)):
                at_stations = [*sections.observed_maps(obs, tables), *at_stations]
            drawn = obs if tables else None
            body: dict[str, list[Block]] = {
                "Findings": [Text(finding, "finding") for finding in found],
                "Maps": [
                    block for each in maps_by_limit for block in sections.maps(each, drawn, given)
                ],
                "How far to trust it": [*sections.trust(maps, skill)] if maps else [],
                "What makes a place foggy": [*sections.places(model)],
                "Fog at the stations": at_stations,
                "Data used": [*sections.data_used(maps, model, obs, weather, tables)],
                "Data left out": [],  # It is known only once the rest are made.
                "How it was made": [*how_it_was_made(_record_of_making(maps, model, obs))],
                "Skill": [*sections.skill(skill, groups, names)],
                "Classifiers compared": [*sections.comparison(comparison)],
                "What the model goes by": [*explanations(model, obs, weather, dem)],
            }
        body["Data left out"] += sections.left_out(model, obs, left_out)

        sources = [each.attrs.get("source") for each in (maps, obs, weather) if each is not None]
        simulated = is_simulated(*sources, model.source if model else None)
        html.write_page(new, title or "Fog report", body, simulated)


def _findings(
    maps_by_limit: list[xr.Dataset],
    skill: Skill | None,
    tables: Mapping[str, pd.DataFrame],
    landmarks: pd.DataFrame | None,
) -> Iterator[str]:
    """Those of the first limit of visibility, and how much fog there is under each other one."""
    if maps_by_limit:
        first, *others = (findings.of_maps(maps, landmarks) for maps in maps_by_limit)
        yield from first
        if others:
            yield " ".join(next(sentences) for sentences in others)
    if tables and tables["stations"].hours.any():
        yield from findings.of_stations(tables, alone=not maps_by_limit)
    if skill and not maps_by_limit:
        yield from findings.of_skill(skill)


def _each_limit(maps: xr.Dataset) -> list[xr.Dataset]:
    """Hours of the clock are added up. The intervals of single hours do not hold for their sum."""
    if "hour" in maps.dims:
        hours = maps.hour.values.tolist()
        maps = maps.drop_vars(["fog_hours_lower", "fog_hours_upper"], errors="ignore")
        total = maps.fog_hours.sum("hour", skipna=False, keep_attrs=True)
        maps = maps.drop_dims("hour").assign(fog_hours=total)
        maps = maps.assign_attrs({EACH_HOUR: 0}, local_hours=hours)
    # The usual limit of fog leads, and the others follow from the lowest up.
    limits = list(by_limit(maps).values())
    metres = np.array([each.attrs.get("fog_visibility", 0) for each in limits])
    return [limits[k] for k in np.lexsort([metres, metres != FogDefinition.visibility])]


def _record_of_making(
    maps: xr.Dataset | None, model: Model | None, obs: xr.Dataset | None
) -> Mapping:
    if maps is not None and "history" in maps.attrs:
        return maps.attrs
    if model is None or maps is not None:  # Older maps do not say which model made them.
        return Provenance().then("report()", reports=obs).attrs if obs is not None else {}
    references = "\n".join(model.references)
    return {"methods": model.methods, "references": references, **model.provenance.attrs}


def _station_names(model: Model | None, obs: xr.Dataset | None) -> dict[str, str]:
    names: dict[str, str] = {}
    if model and model.stations is not None and "name" in model.stations:
        names |= zip(model.stations.station.astype(str), model.stations["name"], strict=True)
    if obs is not None and "name" in obs.coords:
        names |= zip(map(str, obs.station.values), obs["name"].values, strict=True)
    return names


def _skill_behind(maps: xr.Dataset | None, model: Model | None) -> Skill | None:
    """The model's skill, unless the maps say that it does not hold for them."""
    if model is None or (maps is not None and NOT_KNOWN in maps.attrs.get("skill", "")):
        return None
    return model.skill


@contextmanager
def _gathered_warnings() -> Iterator[list[str]]:
    """fogmap's warnings say what was left out, so they go on the page. Others pass on."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FogmapWarning)
        yield messages
    for each in caught:
        if each.category is FogmapWarning:
            messages.append(str(each.message))
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
