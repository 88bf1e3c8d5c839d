"""What `anomaly` and `trend` share: the record that they read, and the labels of their results."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import xarray as xr

from fogmap.calendar.periods import MONTHS_IN, By
from fogmap.change.periods import added_up, period_of
from fogmap.change.stations import (
    definition_of,
    is_interpolated,
    is_modelled,
    note_on_set_aside,
    provenance_after,
)
from fogmap.checks.sampling import read_now
from fogmap.correct.intervals import interval_key
from fogmap.correct.swing import Swing
from fogmap.count.labels import APPLICABLE_ATTRS
from fogmap.errors import InputError
from fogmap.maps.captions import qualifiers
from fogmap.maps.climatology import blending_note, count_name
from fogmap.maps.selection import as_selected

# A model that swings less than this tells too little for its changes to be blown up further.
LEAST_SHARE = 1 / 3
# These attributes are about the counts, and do not hold for their changes.
OF_COUNTS = ("interval_offsets", "swing", "empty_periods", "blending", "skill", "period")


@dataclass(frozen=True)
class Record:
    source: xr.Dataset
    by: By
    counts: xr.DataArray
    applicable: xr.DataArray | None
    is_blended: bool
    swing: Swing | None  # As it was measured for such counts.
    rescale: bool

    @classmethod
    def of(cls, source: xr.Dataset, years: list[int], by: By | None, rescale: bool) -> Self:
        """From the result of `yearly_counts`."""
        period = period_of(source)
        by = by or period
        counts = source[count_name(source)].astype("f4")
        counts = added_up(counts.where(abs(counts) < float("inf")), period, by).sel(year=years)
        applicable = source.get("applicable")
        if applicable is not None:
            # A longer period is applicable if all its parts are.
            axes = [source[dim] for dim in MONTHS_IN if dim in source.dims]
            parts = added_up(xr.broadcast(applicable, *axes)[0], period, by)
            applicable = (parts.sel(year=years) * MONTHS_IN[period] // MONTHS_IN[by]).astype("f4")
        is_blended = _is_blended(source.sel(year=years))
        swings = json.loads(source.attrs.get("swing", "{}"))
        keys = (interval_key(each, blended=is_blended) for each in (by, period))
        swing = next((Swing(**swings[key]) for key in keys if key in swings), None)
        return cls(source, by, counts, applicable, is_blended, swing, rescale)

    @property
    def name(self) -> str:
        return count_name(self.source)

    @property
    def quantity(self) -> str:
        """As "fog days under 200 m"."""
        return self.name.replace("_", " ") + qualifiers(as_selected(self.source))

    @property
    def applied_swing(self) -> Swing | None:
        if not (self.swing and self.rescale):
            return None
        return self.swing._replace(share=max(self.swing.share, LEAST_SHARE))

    def dataset(
        self, variables: Mapping[str, xr.DataArray], described: Mapping[str, Mapping[str, object]]
    ) -> xr.Dataset:
        """With the source's CRS, and those of its coordinates that hold for all years."""
        count = self.source[self.name]
        crs = (count.encoding | count.attrs).get("grid_mapping")
        linked = {"grid_mapping": crs} if crs in self.source.coords else {}
        described = {"applicable": APPLICABLE_ATTRS, **described}
        result = xr.Dataset()
        for name, values in variables.items():
            in_order = values.variable.transpose(*self.counts.dims, missing_dims="ignore")
            result[name] = in_order.dims, in_order.data, {**described[name], **linked}
        for coordinate in self.counts.coords.values():
            if "year" not in coordinate.dims and coordinate.name != "interval_scale":
                result.coords[coordinate.name] = coordinate.variable
        return result

    def attrs(
        self, step: str, sentences: Iterable[str], references: Iterable[str] = ()
    ) -> dict[str, object]:
        """Those of the source that still hold, and what this `step` did, in these `sentences`."""
        source = as_selected(self.source)
        attrs = {key: value for key, value in source.attrs.items() if key not in OF_COUNTS}
        attrs |= {"by": self.by, "quantity": self.name}
        attrs |= provenance_after(step, source).attrs | definition_of(source)
        done = [*sentences, *self._notes()]
        additions = {"comment": done, "methods": done, "references": references}
        for key, added in additions.items():
            separator = "\n" if key == "references" else " "
            if text := separator.join(filter(None, [attrs.get(key), *added])):
                attrs[key] = text
        if swing := self.applied_swing:
            attrs["rescaled_by"] = 1 / swing.share
        return attrs

    def _notes(self) -> list[str]:
        notes = [note_on_set_aside(self.source)]
        if self.by == "year" and period_of(self.source) == "season":
            notes.append("A year runs from December to November.")
        whose = "the model's"
        if is_interpolated(self.source):
            whose = "the interpolation's"
            notes.append("The maps were interpolated from stations' counts, with no weather.")
        elif self.is_blended:
            notes.append("The maps have observed counts blended in.")
        if self.swing:
            measured = f"At held-out stations {whose} years swing {self.swing.share:.0%} as far"
            applied = self.applied_swing
            done = f"were divided by {applied.share:.2f}" if applied else "were not rescaled"
            notes.append(f"{measured} as real ones. Its changes {done}.")
        elif is_modelled(self.source):
            notes.append(
                f"{whose.capitalize()} swing was not measured, so nothing was rescaled. Its "
                "changes are probably smaller than real ones."
            )
        return notes


def _is_blended(maps: xr.Dataset) -> bool:
    """Refuses years that differ in this."""
    if "blended" not in maps.variables:
        return False
    if note := blending_note(maps):
        raise InputError(
            f"{note} Their difference would pass for a change of climate. Choose years of one kind "
            "with years= (--years), or map again without stations and counts."
        )
    return bool(read_now(maps.blended).any())
