"""The sections of the page that compares sites."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from fogmap.maps.colours import round_steps
from fogmap.maps.contrast import CLEAR_CHANCE
from fogmap.maps.frequency import percent_of_hours
from fogmap.maps.selection import by_limit
from fogmap.maps.timing import Timing
from fogmap.plot.cycle import month_by_hour
from fogmap.report.blocks import Block, DataTable, Heading, Picture, Text
from fogmap.report.methods import how_it_was_made
from fogmap.sites.figure import site_ranking
from fogmap.sites.tables import both_ends

if TYPE_CHECKING:
    from fogmap.sites.comparison import SiteComparison

MOST_CHARTS = 60
MOST_PAIRS_SHOWN = 45
HOURS_NOT_KNOWN = (
    "When fog forms and clears here is not known. The chart's daily cycle is that of lower or "
    "clearer stations."
)


def sections(comparison: "SiteComparison") -> dict[str, list[Block]]:
    return {
        "Findings": [Text(finding, "finding") for finding in comparison.findings],
        "Ranking": [*_ranking(comparison)],
        "Do they differ?": [*_differences(comparison.differences)],
        "When each site is foggy": [*_each_site(comparison)],
        "How far to trust it": [Text(comparison.about["skill"], "verdict")],
        "How it was made": [*how_it_was_made(comparison.about)],
    }


def _ranking(comparison: "SiteComparison") -> Iterator[Block]:
    ranking = comparison.ranking
    if ranking[comparison.ranked_by].notna().any():
        caption = "A station at the site would count within the line four times in five."
        yield Picture.of(site_ranking(comparison), caption)
    shown = ranking[["rank", "name"]].rename(columns={"name": "site"})
    counts = [c for c in ranking if c.startswith("fog_") and not c.endswith(("_lower", "_upper"))]
    for column in counts:
        shown[_heading_of(column)] = ranking[column]
    caption = f"Rank 1 has the most {comparison.measure}. Fog days count fog at any hour."
    yield DataTable.of(shown, caption, dict.fromkeys(shown.columns[2:], ",.0f"))


def _heading_of(column: str) -> str:
    """From "fog_hours_550m" to "hours under 550 m", and from "fog_days" to "fog days"."""
    unit, _, limit = column.removeprefix("fog_").partition("_")
    metres = limit.removesuffix("m")
    return f"{unit} under {metres}\N{NO-BREAK SPACE}m" if metres else f"fog {unit}"


def _differences(differences: pd.DataFrame) -> Iterator[Block]:
    if differences.chance_truly_foggier.isna().all():
        return
    shown = differences.nlargest(MOST_PAIRS_SHOWN, "chance_truly_foggier").assign(
        chance_truly_foggier=lambda pairs: pairs.chance_truly_foggier.clip(upper=0.99),
        clearly_differ=lambda pairs: pairs.clearly_differ.map({True: "yes", False: "no"}),
    )
    shown.columns = pd.Index(
        ["site", "against", "hours more", "chance that it is foggier", "clear"]
    )
    caption = f"At 50% it is the toss of a coin. From {CLEAR_CHANCE:.0%}, it is called clear."
    formats = {"hours more": ",.0f", "chance that it is foggier": ".0%"}
    yield DataTable.of(shown, caption, formats)


def _each_site(comparison: "SiteComparison") -> Iterator[Block]:
    hourly = next(iter(by_limit(comparison.hourly).values()))
    sites = comparison.ranking.dropna(subset="foggiest_month")
    if len(sites) > MOST_CHARTS:
        yield Text(f"These are the {MOST_CHARTS // 2} foggiest sites, and as many of the clearest.")
    sites = both_ends(sites, MOST_CHARTS)
    if sites.empty:
        return
    window = ", in the hours that are ranked," if " at " in comparison.measure else ""
    percent = percent_of_hours(hourly).fillna(0).max(["month", "hour"])
    shared = round_steps(float(percent.sel(station=sites.station.to_numpy()).max()), 6)[-1]
    for site in sites.itertuples():
        cycle = hourly.sel(station=site.station, drop=True).drop_vars("name", errors="ignore")
        timing = Timing.of(cycle.fog_hours.mean("year").sum("month").values)
        hours = timing.in_words if site.hours_known else HOURS_NOT_KNOWN
        yield Heading(site.name)
        yield Text(f"{hours} The foggiest month{window} is {_in_full(site.foggiest_month)}.")
        # On a summit's scale, a lowland site would be blank.
        shares_the_scale = percent.sel(station=site.station) > shared / 3
        scale = "the scale of the foggiest site" if shares_the_scale else "a finer scale of its own"
        chart = month_by_hour(cycle, highest=shared if shares_the_scale else None)
        yield Picture.of(chart, f"At {site.name}, on {scale}.")


def _in_full(month: str) -> str:
    return pd.Timestamp(f"1 {month} 2000").month_name()
