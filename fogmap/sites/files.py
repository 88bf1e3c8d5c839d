"""A comparison of sites as a page, a workbook or a table."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas
import pandas as pd

from fogmap.atomic import replacing
from fogmap.errors import OutputError
from fogmap.maps.captions import is_simulated
from fogmap.provenance import sentences_of
from fogmap.report import html
from fogmap.sites.page import sections
from fogmap.write import table
from fogmap.write.guard import Output, check_outputs
from fogmap.write.workbook import about_sheet, write_workbook

if TYPE_CHECKING:
    from fogmap.sites.comparison import SiteComparison


def save_comparison(comparison: "SiteComparison", path: str | PathLike, *, overwrite: bool) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (allowed := (*table.SUFFIXES, *html.SUFFIXES)):
        raise OutputError(f"{path} must end in one of {', '.join(allowed)}.")
    check_outputs([Output(path)], overwrite=overwrite)
    if suffix == ".xlsx":
        with replacing(path, overwrite=overwrite) as new:
            write_workbook(_sheets(comparison), new)
    elif suffix in html.SUFFIXES:
        with replacing(path, overwrite=overwrite) as new:
            simulated = is_simulated(comparison.about.get("source"))
            html.write_page(new, "Fog at the sites", sections(comparison), simulated)
    else:
        table.write_table(_as_one_table(comparison), path)


def _sheets(comparison: "SiteComparison") -> dict[str, pd.DataFrame]:
    about = {
        "findings": "\n".join(comparison.findings),
        "ranking": f"Rank 1 has the most {comparison.measure}. Intervals are of 80%.",
        "by month and hour": "The percentage of hours with visibility under the limit in metres.",
        **comparison.about,
    }
    return {
        "Ranking": comparison.ranking,
        "Differences": comparison.differences,
        "By month": comparison.by_month,
        "By month and hour": comparison.by_month_and_hour,
        "About": about_sheet(about),
    }


def _as_one_table(comparison: "SiteComparison") -> geopandas.GeoDataFrame:
    ranking = comparison.ranking.assign(
        findings=" ".join(comparison.findings), **sentences_of(comparison.about)
    )
    ranking.attrs = dict(comparison.about)
    return table.with_points(ranking)
