"""Scores of held-out predictions, as tidy tables and in words."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

HEADLINES = {
    "fog": ["hour f1", "hour brier", "day f1", "season rmse", "season r"],
    "visibility": [f"hour {score}" for score in ("ccr", "ms", "ba", "qwk", "amae", "mmae", "rps")],
    "weather": ["hour ccr", "hour macro_f1", "hour ba", "hour brier"],
}


@dataclass(frozen=True, repr=False, eq=False)
class Skill:
    """Tables of scores, one to a row; docs/skill.md explains every column and score.

    `overall`, `by_station` and `by_season` have the columns lead, method, scale, score, value,
    and lower and upper for a 90% bootstrap interval.
    """

    target: str
    held_out: str  # What the scored predictions had not seen.
    hindcast: bool
    overall: pd.DataFrame
    by_station: pd.DataFrame
    by_season: pd.DataFrame
    counts: pd.DataFrame  # Observed fog days for each station and season, and each method's.
    reliability: pd.DataFrame
    confusion: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)
        }

    def value(
        self, score: str, scale: str = "hour", method: str = "model", lead: int | None = None
    ) -> float:
        """One overall score, at the first lead by default. NaN if it was not measured."""
        table = self.overall
        lead = table.lead.iloc[0] if lead is None else lead
        wanted = (table.score == score) & (table.scale == scale) & (table.method == method)
        return float(table.value[wanted & (table.lead == lead)].mean())

    def summary(self) -> pd.DataFrame:
        """The main scores, with a row for each lead and method."""
        table = self.overall.assign(score=self.overall.scale + " " + self.overall.score)
        wide = table.pivot_table("value", ["lead", "method"], "score", sort=False)
        headlines = [
            name for name in HEADLINES.get(self.target, HEADLINES["weather"]) if name in wide
        ]
        wide = wide[headlines].dropna(how="all").sort_index(level="lead", sort_remaining=False)
        wide = wide.rename_axis(columns=None)
        return wide if table.lead.any() else wide.droplevel("lead")

    @property
    def verdict(self) -> str:
        """How far to trust the model, in a sentence or three."""
        lead = int(self.overall.lead.iloc[0])
        score = "rps" if self.target == "visibility" else "brier"
        rival, rival_name = ("persistence",) * 2 if lead else ("baseline", "the no-model baseline")
        gain = 1 - self.value(score) / (self.value(score, method=rival) or np.nan)
        subject = (
            f"{'hindcasts' if self.hindcast else 'forecasts'} {lead} h ahead"
            if lead
            else "hourly probabilities"
        )
        hourly = (
            f"{subject} have {gain:.0%} less error than {rival_name}"
            if gain > 0
            else f"{subject} do not beat {rival_name}"
        )
        error, baseline, blended = (
            self.value("rmse", "season", m) for m in ("model", "baseline", "blended")
        )
        if lead or np.isnan(error):
            return f"At {self.held_out}, {hourly}."
        text = f"At {self.held_out}, seasonal counts are off by {error:.1f} fog days (RMSE)"
        if error < baseline:
            text += f", against {baseline:.1f} for quoting the stations' mean; {hourly}."
        else:
            text += (
                f". That does not beat the no-model baseline of quoting the stations' mean "
                f"({baseline:.1f}), so do not rely on the differences between places; {hourly}."
            )
        return text + (
            f" With stations blended in, counts are off by {blended:.1f}." if blended >= 0 else ""
        )

    def __repr__(self) -> str:
        return f"{self.summary().to_string(na_rep='', float_format='%.3f')}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        table = self.summary().to_html(na_rep="", float_format="%.3f", border=0)
        return f"{table}<p>{escape(self.verdict)}</p>"
