"""Scores of held-out predictions, as tidy tables and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np
import pandas as pd

from fogmap.calendar.periods import SEASONS

HEADLINES = {
    "fog": [
        "hour f1",
        "hour brier",
        "day f1",
        "season rmse",
        "season r",
        "place rmse",
        "anomaly rmse",
    ],
    "visibility": [f"hour {score}" for score in ("ccr", "ms", "ba", "qwk", "amae", "mmae", "rps")],
    "weather": ["hour ccr", "hour macro_f1", "hour ba", "hour brier"],
}
NOT_KNOWN = "is not known"  # Said of the skill of any result that no score speaks for.
DO_NOT_RELY = "do not rely on the differences between places"
LEAST_GAIN = 0.05  # A forecast that avoids less of climatology's error is hardly better.
# What can be done with no model, by the names of those methods in the tables.
HOURLY_RIVALS = {"baseline": "the no-model baseline", "persistence": "persistence"}
SEASONAL_RIVALS = {
    "baseline": "quoting the stations' mean",
    "stations alone": "kriging the other stations' counts",
    "interpolated": "interpolating those counts over the surface",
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

    @classmethod
    def joined(cls, by_lead: Sequence["Skill"]) -> "Skill":
        """The tables of several lead times, one under the other."""
        tables = {
            name: pd.concat([skill.tables[name] for skill in by_lead], ignore_index=True)
            for name in by_lead[0].tables
        }
        return replace(by_lead[0], **tables)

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

    def gain_over(self, method: str, lead: int | None = None) -> float:
        """The share of another method's error in the hourly probabilities that the model avoids."""
        errors = [self.value(self._hourly_score, "hour", each, lead) for each in ("model", method)]
        return 1 - errors[0] / (errors[1] or np.nan)

    @property
    def useful_leads(self) -> str:
        """Where a forecast's skill falls to that of climatology, in words."""
        leads = sorted(self.overall.lead.unique().tolist())
        spent = [lead for lead in leads if not self.gain_over("baseline", lead) >= LEAST_GAIN]
        if not spent:
            return f"Forecasts beat climatology at every lead, up to {leads[-1]} h."
        if spent == leads[-len(spent) :]:
            return f"From {spent[0]} h ahead, forecasts are hardly better than climatology."
        return f"At {', '.join(map(str, spent))} h, forecasts are hardly better than climatology."

    @property
    def _hourly_score(self) -> str:
        return "rps" if self.target == "visibility" else "brier"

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
        """How far to trust the model, beside the strongest method that needs none."""
        error = self.value("rmse", "season")
        if self.overall.lead.iloc[0] or np.isnan(error):
            return f"At {self.held_out}, {self._hourly_verdict()}."
        tells_apart = np.isfinite(self.value("rmse", "place"))
        rival, to_beat = self._strongest(SEASONAL_RIVALS, "rmse", "season")
        text = f"At {self.held_out}, seasonal counts are off by {error:.1f} fog days (RMSE)"
        if error < to_beat:
            text += f", against {to_beat:.1f} for {rival}"
        else:
            text += f". That does not beat the no-model baseline of {rival} ({to_beat:.1f})"
        if not tells_apart:
            if error >= self.value("rmse", "season", "baseline"):
                text += f", so {DO_NOT_RELY}"
            text += f"; {self._hourly_verdict()}"
        text += "."

        blended = self.value("rmse", "season", "blended")
        if np.isfinite(blended):
            caveat = "" if blended < to_beat else f", which is no better than {rival}"
            text += f" With stations blended in, counts are off by {blended:.1f}{caveat}."
        return f"{text} {self._where()} {self._when()}" if tells_apart else text

    def _where(self) -> str:
        error = self.value("rmse", "place")
        rival, to_beat = self._strongest(SEASONAL_RIVALS, "rmse", "place")
        span = "a year" if self.counts.season.nunique() == len(SEASONS) else "in the scored seasons"
        text = f"As to where it is foggy, a place's fog days {span} are off by {error:.1f}"
        text += f", against {to_beat:.1f} for {rival}"
        if error >= self.value("rmse", "place", "baseline"):
            text += f", so {DO_NOT_RELY}"
        return f"{text}."

    def _when(self) -> str:
        text = f"As to when, {self._hourly_verdict()}."
        error, blended = (self.value("rmse", "anomaly", each) for each in ("model", "blended"))
        if np.isnan(error):
            return text
        rivals = SEASONAL_RIVALS | {"baseline": "assuming none"}
        rival, to_beat = self._strongest(rivals, "rmse", "anomaly")
        text += f" A season's departure from the usual is off by {error:.1f} fog days"
        text += f", or {blended:.1f} blended" if np.isfinite(blended) else ""
        return f"{text}, against {to_beat:.1f} for {rival}."

    def _hourly_verdict(self) -> str:
        lead = self.overall.lead.iloc[0]
        score = self._hourly_score
        rival, to_beat = self._strongest(HOURLY_RIVALS, score, "hour")
        gain = 1 - self.value(score) / (to_beat or np.nan)
        subject = "hourly probabilities"
        if lead:
            subject = f"{'hindcasts' if self.hindcast else 'forecasts'} {lead} h ahead"
        if np.isnan(self.value(score)):  # Only count stations were held out.
            return f"{subject} were not scored"
        if gain > 0:
            return f"{subject} have {gain:.0%} less error than {rival}"
        return f"{subject} do not beat {rival}"

    def _strongest(self, rivals: dict[str, str], score: str, scale: str) -> tuple[str, float]:
        """The rival with the least error, in words, and that error."""
        errors = {words: self.value(score, scale, method) for method, words in rivals.items()}
        return min(errors.items(), key=lambda item: np.nan_to_num(item[1], nan=np.inf))

    def __repr__(self) -> str:
        return f"{self.summary().to_string(na_rep='', float_format='%.3f')}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        table = self.summary().to_html(na_rep="", float_format="%.3f", border=0)
        return f"{table}<p>{escape(self.verdict)}</p>"
