"""Each period's departure from its mean over some reference years."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from fogmap.calendar.periods import By
from fogmap.change.periods import (
    Years,
    added_up,
    chosen_years,
    most_possible,
    period_of,
    yearly_counts,
)
from fogmap.change.record import Record
from fogmap.change.stations import jumps_of, note_on_jumps
from fogmap.correct.intervals import COVERAGE, root_of
from fogmap.correct.swing import Swing
from fogmap.errors import InputError, TooLittleData
from fogmap.maps.climatology import count_name
from fogmap.place.scaling import at_one_level
from fogmap.provenance import step

LEAST_YEARS = 2
LEAST_SHARE_OF_REFERENCE = 0.5


def anomaly(
    maps: xr.Dataset,
    reference: tuple[int, int] | None = None,
    years: Years | None = None,
    by: By | None = None,
    *,
    rescale: bool = True,
) -> xr.Dataset:
    """Each period's fog days or hours, less their mean over the reference years. Lazy.

    A model's anomalies are divided by the share of the real swing that it showed at held-out
    stations. A station's record that has `breaks` is first brought to the level that it has in the
    reference years, and is NaN where that would take more fog than a period can hold. A place needs
    counts in half of those years.

    Parameters
    ----------
    maps
        Maps, counts from `read_counts`, stations from `read_stations`, or their observed counts.
    reference
        The first and the last year, as `(1991, 2020)`. By default, those of the whole record.
    years
        The years to give: one, a list, or the first and last as `(2011, 2020)`. By default, all.
    by
        "season" or "year", to add shorter periods up first.
    rescale
        Whether to make up for a model's years swinging less than real ones.

    Returns
    -------
    Dataset
        `fog_days_anomaly` or `fog_hours_anomaly`, and the `years_used` in the mean. Rescaled
        anomalies have an 80% interval for what a station there would count, in
        `fog_days_anomaly_lower` and `fog_days_anomaly_upper`. The attribute `comment` says what
        was done.

    References
    ----------
    WMO (2017), Guidelines on the calculation of climate normals, WMO-No. 1203.

    Examples
    --------
    >>> maps.fog.anomaly(reference=(1991, 2020)).sel(year=2023, season="DJF")
    """
    maps = yearly_counts(maps, by or "season")
    years = chosen_years(maps, years)
    reference_years = _reference_years(maps, reference)
    ratio = jumps_of(maps)
    levelled = maps if ratio is None else _without_jumps(maps, ratio, reference_years)
    record = Record.of(levelled, sorted({*years, *reference_years}), by, rescale)

    counts = record.counts
    in_reference = counts.sel(year=reference_years)
    years_used = in_reference.count("year")
    is_enough = years_used >= max(LEAST_SHARE_OF_REFERENCE * len(reference_years), LEAST_YEARS)
    # In double precision, the order in which chunks are added up does not show.
    usual = in_reference.astype(float).sum("year") / years_used.where(is_enough)
    departure = counts.sel(year=years) - usual

    name = f"{record.name}_anomaly"
    variables = {name: departure}
    if swing := record.applied_swing:
        most = added_up(most_possible(maps), period_of(maps), record.by).sel(year=years)
        rescaled = _rescaled(departure, usual, swing, maps.get("interval_scale", 1.0))
        for side, values in zip(("", "_lower", "_upper"), rescaled, strict=True):
            variables[name + side] = values.clip(-usual, most - usual)
    variables = {key: values.astype("f4") for key, values in variables.items()}
    variables["years_used"] = years_used.astype("i2")
    if record.applicable is not None:
        variables["applicable"] = record.applicable.sel(year=years)

    first, last = reference_years[0], reference_years[-1]
    method = (
        f"Anomalies are each {record.by}'s {record.quantity} less their mean in {first}–{last}."
    )
    if ratio is not None:
        ratio = ratio.sel(year=slice(*counts.year.values[[0, -1]]))
    remedy = "it was scaled to its level in the reference years, or is missing where it cannot be"
    jumps = note_on_jumps(maps, ratio, remedy)
    taken = step("anomaly", reference=(first, last), by=record.by, rescale=rescale)
    result = record.dataset(variables, _descriptions(record, name))
    yearly = record.counts.sel(year=years).coords
    result = result.assign_coords({k: v.variable for k, v in yearly.items() if "year" in v.dims})
    return result.assign_attrs(
        record.attrs(taken, [method, jumps]),
        title=f"Anomaly of {record.quantity} by {record.by}, against {first}–{last}",
        years=years,
        reference=[first, last],
    )


def _reference_years(maps: xr.Dataset, reference: tuple[int, int] | None) -> list[int]:
    held = maps.year.values.tolist()
    ends = np.array((held[0], held[-1]) if reference is None else reference)
    if ends.shape != (2,) or ends.dtype.kind not in "iuf" or ends[0] > ends[1]:
        raise InputError(
            f"reference is the first and the last year, as (1991, 2020), not {reference!r}."
        )
    first, last = ends
    if first < held[0] or last > held[-1]:
        raise InputError(
            f"The reference runs from {first} to {last}, but the record only from {held[0]} to "
            f"{held[-1]}. Choose a reference within it."
        )
    years = [year for year in held if first <= year <= last]
    if len(years) < LEAST_YEARS:
        raise TooLittleData(
            f"This reference is too short: it needs {LEAST_YEARS} years or more, and has "
            f"{len(years)}. Thirty are usual."
        )
    return years


def _without_jumps(maps: xr.Dataset, ratio: xr.DataArray, reference_years: list[int]) -> xr.Dataset:
    """The shortest periods are scaled, so that each is held to its own days."""
    counts = maps[count_name(maps)]
    bare = counts.reset_coords(drop=True)
    within = ["year", *(dim for dim in counts.dims if dim not in ("station", "year"))]
    most = most_possible(maps).broadcast_like(bare.isel(station=0, missing_dims="ignore"))
    levelled = xr.apply_ufunc(
        _at_one_level,
        bare.chunk(-1) if bare.chunks else bare,
        most.reset_coords(drop=True),
        ratio.sel(year=maps.year.values),
        kwargs={"is_kept": np.isin(maps.year, reference_years)},
        input_core_dims=[within, within, ["year"]],
        output_core_dims=[within],
        dask="parallelized",
        output_dtypes=[float],
    )
    return maps.assign({counts.name: counts.copy(data=levelled.transpose(*counts.dims).data)})


def _at_one_level(
    counts: np.ndarray, most: np.ndarray, ratio: np.ndarray, is_kept: np.ndarray
) -> np.ndarray:
    """For counts with any number of dimensions after the year."""
    by_part = counts.reshape(*ratio.shape, -1)
    levelled = at_one_level(by_part, most.reshape(len(is_kept), -1), ratio, is_kept)
    return levelled.reshape(counts.shape)


def _rescaled(
    departure: xr.DataArray, usual: xr.DataArray, swing: Swing, error_scale: xr.DataArray | float
) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """The anomaly, and the lower and upper ends of its interval.

    The swing is that of fog days. `error_scale` carries its scatter over to hours and other limits.
    """
    departure = departure / swing.share
    root = xr.apply_ufunc(root_of, usual, dask="allowed")
    deviation = ((swing.scatter * error_scale * root) ** 2 + (swing.error * departure) ** 2) ** 0.5
    reach = ndtri((1 + COVERAGE) / 2) * deviation
    return departure, departure - reach, departure + reach


def _descriptions(record: Record, name: str) -> dict[str, dict[str, object]]:
    # The unit is not "days" or "hours": xarray and others would read those back as time spans.
    interval = f"end of the {COVERAGE:.0%} interval of the anomaly"
    return {
        name: {"long_name": f"anomaly of {record.quantity} in the {record.by}", "units": "1"},
        f"{name}_lower": {"long_name": f"lower {interval}", "units": "1"},
        f"{name}_upper": {"long_name": f"upper {interval}", "units": "1"},
        "years_used": {"long_name": "number of years in the reference mean", "units": "1"},
    }
