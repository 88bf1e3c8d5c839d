"""What a report opens with: where and when it is foggiest, by how much, and how sure that is."""

import calendar
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.calendar.periods import SEASONS
from fogmap.geo.grid import Grid, grid_dims
from fogmap.geo.ground import distance, position, wrapped
from fogmap.maps.captions import counted, hours_in_words, limit_in_words, years_of
from fogmap.maps.climatology import count_name
from fogmap.maps.contrast import CLEAR_CHANCE, chance_of_more_fog
from fogmap.maps.difference import is_marked
from fogmap.maps.layers import ANNUAL, MONTHS, period_means
from fogmap.maps.timing import Timing
from fogmap.model.skill import DO_NOT_RELY, NOT_KNOWN, Skill

PERIODS = {
    "DJF": "December to February",
    "MAM": "March to May",
    "JJA": "June to August",
    "SON": "September to November",
    **dict(zip(MONTHS, calendar.month_name[1:], strict=True)),
}
COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
TAIL = 0.05  # The foggiest and the clearest ground are each this share of a map.
# A part of the map, such as the north, begins this far toward the edge and spans 60° either way.
OFF_CENTRE = 0.2
WIDEST = np.cos(np.deg2rad(60))
MOSTLY = 2 / 3
HIGHER_METRES = 50
NEAR_KM = 50


def of_maps(maps: xr.Dataset, stations: pd.DataFrame | None) -> Iterator[str]:
    """For one limit of visibility. `stations` serve as landmarks."""
    if is_marked(maps):
        yield "These maps are a difference between two others. Blue is more fog, and red less."
        return
    name = count_name(maps)
    means = {k: mean for k, mean in period_means(maps).items() if mean[name].notnull().any()}
    if not means:
        yield "No period has enough data for a count, so the maps are empty."
        return
    usual = {label: float(mean[name].mean()) for label, mean in means.items()}
    main = ANNUAL if ANNUAL in means else max(usual, key=usual.__getitem__)
    places = _places(means[main])
    is_familiar = places.applicable != 0
    trusted = places[is_familiar] if is_familiar.mean() >= 0.5 else places
    span = "a year" if main == ANNUAL else f"in {PERIODS[main]}"

    yield _how_much(maps, trusted, span)
    if len(trusted) > 1:
        yield _where(maps, trusted, stations)
    if len(within := {label: mean for label, mean in usual.items() if label != ANNUAL}) > 1:
        yield _when(within, name.removeprefix("fog_"))
    yield _how_sure(maps, trusted, 1 - is_familiar.mean())


def of_stations(tables: Mapping[str, pd.DataFrame], *, alone: bool) -> Iterator[str]:
    """From `obs.fog.summary()`. Beside maps, only the time of day is new."""
    stations = tables["stations"].dropna(subset="fog_days_a_year").sort_values("fog_days_a_year")
    if alone and len(stations):
        names = stations.get("name", stations.station).fillna(stations.station)
        counts = stations.fog_days_a_year
        text = f"{names.iloc[-1]} has {counts.iloc[-1]:.0f} fog days a year."
        if len(stations) > 1:
            text += f" It is the foggiest station, and {names.iloc[0]} the clearest, with"
            text += f" {counts.iloc[0]:.0f}."
        yield text
    months = tables.get("fog_days_by_month")
    if alone and months is not None and months.fog_days.sum() > 0:
        by_month = months.groupby("month").fog_days.mean().dropna()
        yield _when({MONTHS[month - 1]: days for month, days in by_month.items()}, "days")
    cycle = tables["daily_cycle"].groupby("hour").fog_frequency.mean().reindex(range(24))
    if cycle.notna().all():
        timing = Timing.of(365 * cycle.to_numpy()).in_words
        yield f"At the stations, {timing[0].lower()}{timing[1:]}"


def of_skill(skill: Skill) -> Iterator[str]:
    yield skill.verdict
    if skill.overall.lead.any():
        yield skill.useful_leads


def _places(mean: xr.Dataset) -> pd.DataFrame:
    """A row for each cell or point that has a count."""
    name = count_name(mean)
    sources = {"count": name, "lower": f"{name}_lower", "upper": f"{name}_upper"}
    sources |= {key: key for key in ("applicable", "elevation", "longitude", "latitude", "x", "y")}
    sources |= {"name": "name" if "name" in mean.coords else "station"}
    columns = {
        column: mean[source].variable.set_dims(mean[name].sizes).values.ravel()
        for column, source in sources.items()
        if source in mean.variables
    }
    if grid_dims(mean) == ("y", "x"):
        degrees = Grid.of_map(mean).to_degrees(columns["x"], columns["y"])
        columns["longitude"], columns["latitude"] = degrees
    table = pd.DataFrame(columns).reindex(columns=list(sources))
    return table.dropna(subset="count").sort_values("count", kind="stable")


def _at_share(places: pd.DataFrame, share: float) -> pd.Series:
    """The place that this share of them are clearer than."""
    return places.iloc[round(share * (len(places) - 1))]


def _how_much(maps: xr.Dataset, places: pd.DataFrame, span: str) -> str:
    years = years_of(maps)
    over = f"Over {years[0]}–{years[-1]}, " if years else ""
    over = f"In {years[0]}, " if len(years) == 1 else over
    limit = limit_in_words(maps)
    if not limit and "fog_visibility" in maps.attrs:
        limit = f" (visibility under {maps.attrs['fog_visibility']:g} m)"
    typical = _amount(_at_share(places, 0.5)["count"])
    subject = "a typical place" if len(places) > 1 else "this place"
    text = f"{over}{subject} has {typical} {counted(maps)}{limit} {span}{hours_in_words(maps)}."
    return text[0].upper() + text[1:]


def _where(maps: xr.Dataset, places: pd.DataFrame, stations: pd.DataFrame | None) -> str:
    if not grid_dims(maps):
        foggiest, clearest = places.iloc[-1], places.iloc[0]
        if pd.isna(foggiest["name"]):
            low, high = _amount(clearest["count"]), _amount(foggiest["count"])
            return f"The places shown have from {low} to {high}."
        return (
            f"The foggiest is {foggiest['name']}, with {_amount(foggiest['count'])}, and the "
            f"clearest is {clearest['name']}, with {_amount(clearest['count'])}."
        )
    low, high = (_at_share(places, share)["count"] for share in (TAIL, 1 - TAIL))
    text = f"The foggiest {TAIL:.0%} of the area has {_amount(high)} or more"
    text += f", and the clearest {TAIL:.0%} has {_amount(low)} or fewer."
    foggy = places[places["count"] >= high]
    if lies := " and ".join(filter(None, [_height(foggy, places), _part(foggy, places)])):
        text += f" The foggiest ground lies mostly {lies}."
    peak = places.iloc[-1]
    return f"{text} The highest count is {_amount(peak['count'])}, {_landmark(peak, stations)}."


def _height(foggy: pd.DataFrame, places: pd.DataFrame) -> str | None:
    low, high = places.elevation.quantile([0.25, 0.75])
    metres = foggy.elevation.median()
    if not (metres > high + HIGHER_METRES or metres < low - HIGHER_METRES):
        return None
    return f"{'high up' if metres > high else 'low down'} (at about {round(metres, -1):,.0f} m)"


def _part(foggy: pd.DataFrame, places: pd.DataFrame) -> str | None:
    east, north = (
        (foggy[axis] - places[axis].median()) / (np.ptp(places[axis]) / 2 or 1)
        for axis in ("longitude", "latitude")
    )
    angles = np.arange(len(COMPASS))[:, None] * np.pi / 4
    outward = np.cos(angles) * east.to_numpy() + np.sin(angles) * north.to_numpy()
    is_in_the_part = (outward > OFF_CENTRE) & (outward > WIDEST * np.hypot(east, north).to_numpy())
    part = outward.mean(axis=1).argmax()
    return f"in the {COMPASS[part]} of the map" if is_in_the_part[part].mean() >= MOSTLY else None


def _landmark(place: pd.Series, stations: pd.DataFrame | None) -> str:
    longitude = float(wrapped(place.longitude))
    text = f"at {abs(place.latitude):.2f}° {'S' if place.latitude < 0 else 'N'}, "
    text += f"{abs(longitude):.2f}° {'W' if longitude < 0 else 'E'}"
    if stations is None or not len(stations := stations.dropna(subset=["longitude", "latitude"])):
        return text
    here = position(np.array([longitude]), np.array([place.latitude]))
    km = distance(here, position(stations.longitude.to_numpy(), stations.latitude.to_numpy()))
    nearest = stations.iloc[km.argmin()]
    name = nearest["name"] if isinstance(nearest.get("name"), str) else nearest.station
    return f"{text}, {km.min():.0f} km from the station {name}" if km.min() <= NEAR_KM else text


def _when(usual: Mapping[str, float], unit: str) -> str:
    foggiest, clearest = max(usual, key=usual.__getitem__), min(usual, key=usual.__getitem__)
    kind = "season" if foggiest in SEASONS else "month"
    of_those = "" if len(usual) in (len(SEASONS), len(MONTHS)) else " of those counted"
    return (
        f"The foggiest {kind}{of_those} is {PERIODS[foggiest]}, with {_amount(usual[foggiest])} "
        f"{unit} on average. The clearest is {PERIODS[clearest]}, with {_amount(usual[clearest])}."
    )


def _how_sure(maps: xr.Dataset, places: pd.DataFrame, unfamiliar: float) -> str:
    verdict = maps.attrs.get("skill", "")
    if NOT_KNOWN in verdict:
        return verdict
    typical = _at_share(places, 0.5)
    sentences = ["These counts have no interval."]
    if pd.notna(typical.lower):
        sentences = [
            f"Four times in five, a station at a typical place would count from "
            f"{_amount(typical.lower)} to {_amount(typical.upper)}."
        ]
        ends = pd.DataFrame([_at_share(places, share) for share in (1 - TAIL, TAIL)])
        chance = chance_of_more_fog(*ends[["count", "lower", "upper"]].to_numpy(float).T)[0, 1]
        if len(places) > 1:
            size = "clear, even given" if chance >= CLEAR_CHANCE else "within"
            sentences.append(f"The gap between foggy and clear places is {size} that uncertainty.")
    if DO_NOT_RELY in verdict:
        sentences.append(
            "At stations that it had not seen, the pattern did no better than their mean, so "
            f"{DO_NOT_RELY}."
        )
    if unfamiliar >= 0.005:
        left_out = " They are left out of these figures." if unfamiliar <= 0.5 else ""
        sentences.append(
            f"Of the places mapped, {unfamiliar:.0%} are unlike any station in weather or terrain, "
            f"and their counts are unreliable.{left_out}"
        )
    return " ".join(sentences)


def _amount(count: float) -> str:
    return f"{count:,.0f}" if count >= 9.95 else f"{count:.1f}"
