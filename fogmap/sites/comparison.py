"""The result of `compare_sites`."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from fogmap.sites.figure import site_ranking
from fogmap.sites.files import save_comparison


@dataclass(frozen=True, repr=False, eq=False)
class SiteComparison:
    """Print it to read the findings. docs/sites.md explains every column."""

    findings: tuple[str, ...]  # In plain sentences.
    ranking: pd.DataFrame  # A row for each site, the foggiest first.
    differences: pd.DataFrame  # A row for each pair of sites.
    by_month: pd.DataFrame
    by_month_and_hour: pd.DataFrame
    hourly: xr.Dataset  # What that was made from, as `fog_hours(hours="each")` gives it.
    ranked_by: str  # The column of the ranking,
    measure: str  # and the same in words.
    about: Mapping[str, str]  # What was counted, from what, and how.

    def save(self, path: str | PathLike, *, overwrite: bool = False) -> None:
        """Write every table as a workbook (.xlsx), the ranking alone (.csv, .json or .gpkg), or
        a page with a chart for each site (.html)."""
        save_comparison(self, path, overwrite=overwrite)

    def plot(self) -> Figure:
        """The sites in the order of their fog, with their intervals."""
        return site_ranking(self)

    @property
    def summary(self) -> pd.DataFrame:
        """The main columns of the ranking."""
        counts = [self.ranked_by, f"{self.ranked_by}_lower", f"{self.ranked_by}_upper"]
        timing = ["foggiest_month", "forms_by", "cleared_by"]
        return self.ranking.filter(["rank", "name", *counts, *timing])

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, float_format="%.1f", na_rep="", max_rows=40)
        return "\n".join([table, "", *self.findings])

    def _repr_html_(self) -> str:
        table = self.summary.to_html(index=False, float_format="%.1f", na_rep="", border=0)
        return table + "".join(f"<p>{escape(finding)}</p>" for finding in self.findings)
