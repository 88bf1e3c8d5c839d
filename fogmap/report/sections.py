"""The report's sections. Each yields its blocks, or none if it has nothing to show."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from fogmap import plot
from fogmap.calendar.clock import offset_text
from fogmap.calendar.days import day_offset_of
from fogmap.climate.rules import UNDETERMINED
from fogmap.count.observed import observed_fog_days
from fogmap.experiments.compare import RANKED_BY, Comparison
from fogmap.maps.captions import capitalised, heading, quantity, years_of
from fogmap.maps.climatology import blending_note, count_name
from fogmap.maps.layers import period_means
from fogmap.model.definition import FogDefinition
from fogmap.model.model import Model
from fogmap.model.skill import Skill
from fogmap.model.source import Source
from fogmap.report.blocks import Block, Bullets, DataTable, Facts, Picture, Text
from fogmap.report.glossary import HOW_TO_READ_A_VERDICT, explained

IN_FOG_DAYS = ("season rmse", "place rmse", "anomaly rmse")
STATION_FORMATS = {
    "elevation": ".0f", "hours": ",.0f", "fog_hours": ",.0f", "coverage": ".0%",
    "fog_days_a_year": ".1f",
}  # fmt: skip


def maps(
    ds: xr.Dataset | None, obs: xr.Dataset | None, definition: FogDefinition | None
) -> Iterator[Block]:
    if ds is None:
        return
    caption = f"{heading(ds)}."
    if obs is not None:
        caption += " What the stations observed in those years is marked on the same scale."
    if "blended" in ds and ds.blended.any():
        caption += " Observed counts are blended in, so agreement with them is no test of the map."
    yield Picture.of(plot.fog_maps(ds, obs, definition=definition), caption)


def observed_maps(obs: xr.Dataset, tables: Mapping[str, pd.DataFrame]) -> Iterator[Block]:
    counts = tables.get("fog_days_by_season")
    if counts is not None and counts.fog_days.count() and tables["stations"].longitude.count() > 2:
        figure = plot.fog_maps(observed_fog_days(obs).assign_attrs(obs.attrs))
        yield Picture.of(figure, "Observed fog days, each station over its own whole seasons.")


def trust(ds: xr.Dataset | None, skill: Skill | None) -> Iterator[Block]:
    # The maps' own verdict comes first: `skill` may be about other stations, or another model.
    verdicts = [None if ds is None else ds.attrs.get("skill"), skill.verdict if skill else None]
    yield from (Text(each, "verdict") for each in dict.fromkeys(verdicts) if each)
    if any("RMSE" in each for each in verdicts if each):
        yield Text(HOW_TO_READ_A_VERDICT)
    if ds is None:
        return
    if "blended" in ds.coords and (mixed := blending_note(ds)):
        yield Text(mixed)
    name, rows = count_name(ds), []
    for label, mean in period_means(ds).items():
        if (count := pd.Series(mean[name].values.ravel()).dropna()).empty:
            continue
        row = {"period": label, "lowest": count.min(), "median": count.median()}
        row["highest"] = count.max()
        if f"{name}_lower" in mean:
            typical = np.nanargmin(np.abs(mean[name].values - row["median"]))
            lower, upper = (mean[f"{name}_{k}"].values.flat[typical] for k in ("lower", "upper"))
            row["80% interval"] = f"{lower:.0f} to {upper:.0f}"
        if "applicable" in mean:
            row["unlike the stations"] = float((mean.applicable == 0).sum()) / len(count)
        rows.append(row)
    if rows:
        formats = dict.fromkeys(["lowest", "median", "highest"], ".1f") | {"80% interval": "s"}
        caption = f"{capitalised(quantity(ds))} over the places shown."
        if "80% interval" in rows[0]:
            caption += " The interval is that of the median place."
        if "applicable" in ds:
            caption += " Where weather or terrain is unlike the stations', errors may be larger."
        yield DataTable.of(pd.DataFrame(rows), caption, formats | {"unlike the stations": ".1%"})


def places(model: Model | None) -> Iterator[Block]:
    if model is None or (effects := model.trait_effects) is None or effects.empty:
        return
    caption = (
        "Each bar is the change in a typical station's fog days a year, if that one trait went "
        "from its lowest to its highest among the stations. It comes on top of the weather's. "
        "Traits that go together, such as one at several scales, share their effect. With few "
        "stations, the effects are mostly those learnt in France, Korea and the Netherlands."
    )
    yield Picture.of(plot.trait_effects(model), caption)
    formats = dict.fromkeys(effects.columns[1:3], ".4g") | dict.fromkeys(
        effects.columns[3:], "+.1f"
    )
    yield DataTable.of(effects, "The same effects, in fog days a year.", formats)


def data_used(
    ds: xr.Dataset | None,
    model: Model | None,
    obs: xr.Dataset | None,
    weather: xr.Dataset | None,
    tables: Mapping[str, pd.DataFrame],
) -> Iterator[Block]:
    attrs = {} if ds is None else ds.attrs
    facts = {"Maps": attrs.get("source"), "Mapped years": None if ds is None else _years(ds)}
    facts["Model"] = model.description if model else attrs.get("model")
    if weather is not None:
        facts["Weather"] = f"{Source.of(weather)}, {_span(weather)}"
    offset = attrs.get("day_offset", model.day_offset if model else None)
    if obs is not None:
        facts["Stations"] = f"{obs.sizes['station']}, {_span(obs)}"
        offset = day_offset_of(obs, offset)
    definition = FogDefinition.recorded_in(attrs) or (model.definition if model else None)
    if definition or tables:
        facts["Fog"] = attrs.get("fog_definition") or (definition or FogDefinition()).in_words
    if offset is not None:
        facts["Fog day"] = (
            f"A day with an hour of fog, from midnight to midnight at {offset_text(offset)}."
        )
    if "timezone" in attrs:
        facts["Hours"] = f"On the civil clock of {attrs['timezone']}."
    if model:
        facts["Features"] = ", ".join(model.features)
    if known := {key: str(value) for key, value in facts.items() if value}:
        yield Facts(known)
    fitted = model.stations if model else None
    if (stations := tables.get("stations", fitted)) is not None:
        shown = stations.filter(["station", "name", "group", *STATION_FORMATS])
        shown = shown.dropna(axis=1, how="all")
        caption = "The stations given." if tables else "The stations that the model was fitted to."
        yield DataTable.of(shown, f"{caption} Elevations are in metres.", STATION_FORMATS)


def left_out(model: Model | None, obs: xr.Dataset | None, warnings: list[str]) -> Iterator[Block]:
    set_aside = "" if obs is None else obs.attrs.get("set_aside", "")
    if lines := [*(model.notes if model else ()), *set_aside.splitlines(), *warnings]:
        yield Bullets(list(dict.fromkeys(lines)))
    elif model or obs is not None:
        yield Text("Nothing is on record as left out.")


def skill(
    scores: Skill | None, groups: Mapping[str, str] | None, names: Mapping[str, str]
) -> Iterator[Block]:
    if scores is None:
        return
    leads = scores.overall.lead.unique()
    caption = f"Scores at {scores.held_out}. The baseline uses no weather."
    caption += " These are hindcasts, made from a reanalysis." * scores.hindcast
    yield DataTable.of(scores.summary().reset_index(), caption, dict.fromkeys(IN_FOG_DAYS, ".1f"))
    yield explained(scores.summary())
    if len(leads) > 1:
        caption = "Bands are 90% intervals. Arrows point the better way."
        yield Picture.of(plot.skill_by_lead(scores), caption)
        yield Text(f"The figures that follow are for {leads.min()} h ahead.")
    if not scores.counts.empty:
        caption = "A perfect prediction lies on the line. The baseline quotes the stations' mean."
        yield Picture.of(plot.observed_against_predicted(scores), caption)
    if scores.by_station.station.nunique() > 1:
        caption = "Lines are 90% intervals. Arrows point the better way."
        yield Picture.of(plot.skill_by_station(scores, groups, names), caption)
    caption = "On the diagonal, a chance of 30% comes true in 30% of the hours."
    yield Picture.of(plot.reliability(scores), caption)
    yield Picture.of(plot.confusion(scores), "Shading is the share of the observed class.")


def comparison(result: Comparison | None) -> Iterator[Block]:
    if result is None:
        return
    ranking = result.ranking[[*RANKED_BY, "f_score_std", "seconds"]].reset_index()
    yield DataTable.of(ranking, "Best first, on held-out blocks of time.", {"seconds": ".1f"})
    yield from map(Text, result.notes)
    yield Picture.of(plot.confusion(result), "For the first seed.")


def stations(tables: Mapping[str, pd.DataFrame], names: Mapping[str, str]) -> Iterator[Block]:
    if not tables or not tables["stations"].hours.any():
        return
    caption = (
        "Thin lines are stations, and thick ones the means of groups, which also move when a "
        "station joins or leaves. Bars show how much of the time was observed."
    )
    yield Picture.of(plot.climatology(tables), caption)
    if len(events := tables.get("events", pd.DataFrame())):
        caption = (
            f"{len(events):,} events, with a median length of {events.duration_hours.median():g} h."
        )
        if len(gaps := events.not_observed[events["type"] == UNDETERMINED]):
            caption += (
                f" The type of {len(gaps):,} is undetermined, because an input was not observed "
                f"(most often {gaps.mode().iloc[0]}); hatching shows the type in question."
            )
        yield Picture.of(plot.fog_types(events, names), caption)
    if "binned_probability" in tables:
        figure = plot.binned_probability(tables["binned_probability"])
        yield Picture.of(figure, "From the weather measured at the stations.")


def _years(maps: xr.Dataset) -> str:
    return ", ".join(map(str, years_of(maps)))


def _span(data: xr.Dataset) -> str:
    return "from {} to {}".format(*data.time.values[[0, -1]].astype("M8[D]"))
