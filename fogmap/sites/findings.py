"""A comparison of sites in plain sentences."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from fogmap.geo.points import some_names
from fogmap.maps.captions import hours_in_words, limit_in_words
from fogmap.maps.contrast import CLEAR_CHANCE
from fogmap.maps.layers import MONTHS
from fogmap.model.skill import DO_NOT_RELY, NOT_KNOWN
from fogmap.sites.tables import MOST_SITES_IN_ALL_PAIRS, months_counted

MOST_PAIRS_NAMED = 3


def measure_of(ranked: xr.Dataset) -> str:
    """As "hours of fog under 550 m a year"."""
    months = months_counted(ranked)
    span = "a year" if len(months) == 12 else f"in {', '.join(MONTHS[k - 1] for k in months)}"
    return f"hours of fog{limit_in_words(ranked)} {span}{hours_in_words(ranked)}"


def findings(
    ranking: pd.DataFrame, differences: pd.DataFrame, ranked_by: str, ranked: xr.Dataset
) -> Iterator[str]:
    counted = ranking.dropna(subset=ranked_by)
    yield _extremes(counted, ranked_by, ranked)
    if len(differences):
        yield _whether_they_differ(differences, len(counted))
    verdict = ranked.attrs["skill"]
    if NOT_KNOWN in verdict:
        yield verdict
    elif DO_NOT_RELY in verdict and len(differences):
        yield (
            "At stations that it had not seen, this model told foggy places from clear ones no "
            "better than the stations' mean did. Do not choose between sites on its word alone."
        )
    if "applicable" in counted and len(unlike := counted["name"][counted.applicable < 0.5]):
        yield (
            "The weather or terrain is unlike anything that the stations saw, so the figures and "
            f"their intervals are unreliable, at {some_names(unlike)}."
        )
    if len(unlike := counted["name"][~counted.hours_known]):
        yield (
            f"No station with reports is nearly as high or as foggy as {some_names(unlike)}. The "
            "times of fog there are not known, and its hours are less sure than its days."
        )
    if len(lacking := ranking["name"][ranking[ranked_by].isna()]):
        yield f"For lack of weather or terrain, there is no count at {some_names(lacking)}."


def _extremes(counted: pd.DataFrame, ranked_by: str, ranked: xr.Dataset) -> str:
    def amount(site: pd.Series) -> str:
        if f"{ranked_by}_lower" not in site:
            return f"{site[ranked_by]:,.0f}"
        lower, upper = site[f"{ranked_by}_lower"], site[f"{ranked_by}_upper"]
        return f"{site[ranked_by]:,.0f} (80% interval: {lower:,.0f} to {upper:,.0f})"

    if counted.empty:
        return "No site has a count for every month."
    first, last = ranked.fog_hours.dropna("year", how="all").year.values[[0, -1]]
    years = f"In {first}" if first == last else f"Over {first}–{last}"
    foggiest, clearest = counted.iloc[0], counted.iloc[-1]
    if len(counted) == 1:
        return f"{years}, the {measure_of(ranked)} at {foggiest['name']} are {amount(foggiest)}."
    return (
        f"{years}, {foggiest['name']} has the most {measure_of(ranked)}: {amount(foggiest)}. "
        f"{clearest['name']} has the fewest: {amount(clearest)}."
    )


def _whether_they_differ(differences: pd.DataFrame, sites: int) -> str:
    if differences.chance_truly_foggier.isna().all():
        return "These counts have no interval, so whether the sites truly differ cannot be told."
    widest = differences.loc[differences.more_fog_hours.idxmax()]
    chance = (
        f"The chance that {widest.site} is truly foggier than {widest.other_site} is "
        f"{min(widest.chance_truly_foggier, 0.99):.0%}"
    )
    clear = differences[differences.clearly_differ.fillna(False)]
    if clear.empty:
        return (
            f"Given their uncertainty, the sites do not clearly differ. {chance}, where 50% is the "
            f"toss of a coin and {CLEAR_CHANCE:.0%} would be clear."
        )
    if len(clear) == len(differences):
        return f"The sites clearly differ, even given their uncertainty. {chance}."
    if len(clear) <= MOST_PAIRS_NAMED and sites <= MOST_SITES_IN_ALL_PAIRS:
        pairs = (
            f"{row.site} is clearly foggier than {row.other_site}." for row in clear.itertuples()
        )
        return f"{' '.join(pairs)} The other differences are within the uncertainty."
    return f"Some sites clearly differ, but others only within their uncertainty. {chance}."
