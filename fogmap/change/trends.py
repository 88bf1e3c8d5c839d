"""The trend of each place's fog over the years."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from fogmap.calendar.periods import By
from fogmap.change.periods import Years, chosen_years, with_every_year, yearly_counts
from fogmap.change.record import Record
from fogmap.change.slopes import Slopes, robust_slopes
from fogmap.change.stations import jumps_of, note_on_jumps
from fogmap.correct.swing import Swing
from fogmap.errors import InputError, TooLittleData
from fogmap.provenance import step

LEAST_YEARS = 10
YEARS_A_DECADE = 10
# Each value of these is a map of its own. Any other dimension runs over places.
SEPARATE_MAPS = ("season", "month", "visibility", "hour", "member")
REFERENCES = (
    "Benjamini, Y., and Y. Hochberg, 1995: Controlling the false discovery rate. Journal of the "
    "Royal Statistical Society B, 57, 289-300.",
    "Sen, P. K., 1968: Estimates of the regression coefficient based on Kendall's tau. Journal of "
    "the American Statistical Association, 63, 1379-1389.",
)


def trend(
    maps: xr.Dataset,
    years: Years | None = None,
    by: By | None = None,
    *,
    level: float = 0.95,
    false_discovery_rate: float = 0.05,
    min_years: int = LEAST_YEARS,
    autocorrelation: bool = True,
    rescale: bool = True,
) -> xr.Dataset:
    """The trend of fog days or hours at each place, for each season or month. Lazy.

    The slope is Theil and Sen's: the median of the slopes between all pairs of years. Its interval
    and p-value are those of the Mann-Kendall test, widened for the lag-one autocorrelation of the
    residuals. In a station's record, no pair of years spans one of its `breaks`.

    Parameters
    ----------
    maps
        Maps, counts from `read_counts`, stations from `read_stations`, or their observed counts.
    years
        The first and last, as `(1960, 2023)` or `slice(1960, None)`, or a list. By default, all.
    by
        "season" or "year", to add shorter periods up first.
    level
        How often the interval holds the true slope.
    false_discovery_rate
        The share of the significant places in each map that may be so by chance.
    min_years
        A place with fewer years is NaN. The two beside a jump do not count. It is at least 10.
    autocorrelation
        False takes the years to be independent.
    rescale
        Whether to make up for a model's years swinging less than real ones.

    Returns
    -------
    Dataset
        `slope`, `slope_lower` and `slope_upper` in days or hours a decade, `p_value`,
        `significant` (1, 0 or NaN) and `years_used`. Maps keep `applicable`, and stations get their
        number of `breaks`. The attribute `comment` says what was done.

    References
    ----------
    Sen (1968), Journal of the American Statistical Association 63, 1379-1389.
    Benjamini and Hochberg (1995), Journal of the Royal Statistical Society B 57, 289-300.
    Wilks (2016), Bulletin of the American Meteorological Society 97, 2263-2273.

    Examples
    --------
    >>> counts.fog.trend(years=(1960, 2023), by="year")
    """
    _check_options(level, false_discovery_rate, min_years)
    maps = yearly_counts(maps, by or "season")
    years = chosen_years(maps, years)
    record = Record.of(maps, years, by, rescale)
    _check_long_enough(record.counts, min_years)

    counts = with_every_year(record.counts)
    ratio = jumps_of(maps)
    if ratio is not None:
        counts = counts.where(~_is_beside_a_jump(ratio).sel(year=counts.year))
        ratio = ratio.sel(year=counts.year)
    slope, lower, upper, p_value, years_used = xr.apply_ufunc(
        _trends,
        *(_in_one_chunk(each, ["year"]) for each in (counts, ratio) if each is not None),
        kwargs={
            "level": level,
            "min_years": min_years,
            "autocorrelation": autocorrelation,
            "swing": record.applied_swing,
        },
        input_core_dims=[["year"]] * (1 if ratio is None else 2),
        output_core_dims=[[]] * 5,
        dask="parallelized",
        output_dtypes=["f4", "f4", "f4", "f4", "i2"],
    )
    variables = {
        "slope": slope,
        "slope_lower": lower,
        "slope_upper": upper,
        "p_value": p_value,
        "significant": _significant(p_value, false_discovery_rate),
        "years_used": years_used,
    }
    if record.applicable is not None:
        # As in a climatology, a place is applicable if it is in most years.
        variables["applicable"] = (record.applicable.mean("year") + 0.5) // 1
    if ratio is not None:
        variables["breaks"] = ratio.count("year").astype("i2")
        # Jumps in a record that is too short anyway are not worth a warning.
        is_long = record.counts.count("year") >= min_years
        ratio = ratio.where(is_long.any(set(is_long.dims) - {"station"}))

    span = f"{years[0]}–{years[-1]}"
    method = (
        f"Trends are Theil-Sen slopes (Sen 1968) over {span}, at places with {min_years} years or "
        f"more. Their {_percent(level)} intervals and p-values are those of the Mann-Kendall test, "
        f"{'with' if autocorrelation else 'without'} an allowance for autocorrelation. "
        f"Significance holds each map's false-discovery rate at {_percent(false_discovery_rate)} "
        "(Benjamini and Hochberg 1995)."
    )
    remedy = "the two years beside the jump were left out, and only years on one side were compared"
    jumps = note_on_jumps(maps, ratio, remedy)
    taken = step("trend", by=record.by, years=span, level=level, rescale=rescale)
    result = record.dataset(variables, _descriptions(record, level, false_discovery_rate))
    return result.assign_attrs(
        record.attrs(taken, [method, jumps], REFERENCES),
        title=f"Trend in {record.quantity} by {record.by}, {span}",
        years=years,
        confidence_level=level,
        false_discovery_rate=false_discovery_rate,
    )


def _check_options(level: float, false_discovery_rate: float, min_years: int) -> None:
    for name, share in (("level", level), ("false_discovery_rate", false_discovery_rate)):
        if not 0 < share < 1:
            raise InputError(f"{name} is a share between 0 and 1, not {share}. Write 5% as 0.05.")
    if min_years < LEAST_YEARS:
        raise InputError(f"min_years (--min-years) must be {LEAST_YEARS} or more, not {min_years}.")


def _check_long_enough(counts: xr.DataArray, min_years: int) -> None:
    longest = counts.sizes["year"] if counts.chunks else counts.count("year").values.max(initial=0)
    if longest < min_years:
        raise TooLittleData(
            f"This record is too short: a trend needs {min_years} years or more, and it has "
            f"{longest}. Use more years, or compare single years with anomaly."
        )


def _is_beside_a_jump(ratio: xr.DataArray) -> xr.DataArray:
    """An instrument is changed in the course of a year, and a jump's date may be a year out."""
    is_first = ratio.notnull()
    return is_first | is_first.shift(year=-1, fill_value=False)


def _in_one_chunk(values: xr.DataArray, dims: list) -> xr.DataArray:
    values = values.reset_coords(drop=True)
    return values.chunk(dict.fromkeys(dims, -1)) if values.chunks else values


def _trends(
    counts: np.ndarray,
    ratio: np.ndarray | None = None,
    *,
    level: float,
    min_years: int,
    autocorrelation: bool,
    swing: Swing | None,
) -> tuple[np.ndarray, ...]:
    """From (..., year) to the slopes a decade, and the number of years used."""
    is_long = np.isfinite(counts).sum(axis=-1) >= min_years
    segments = None
    if ratio is not None:
        is_first = np.broadcast_to(np.isfinite(ratio), counts.shape)
        segments = is_first.cumsum(axis=-1)[is_long]
    slopes = robust_slopes(counts[is_long], segments, level, autocorrelation)
    if swing:
        slopes = _rescaled(slopes, swing, level)

    results = np.full((len(slopes), *is_long.shape), np.nan, np.float32)
    results[..., is_long] = slopes
    slope, lower, upper, p_value = results
    years_used = np.isfinite(counts).sum(axis=-1).astype("i2")
    return *(YEARS_A_DECADE * each for each in (slope, lower, upper)), p_value, years_used


def _rescaled(slopes: Slopes, swing: Swing, level: float) -> Slopes:
    """The share's error and the slope's own add in quadrature, as factors. So no sign changes."""
    of_share = ndtri((1 + level) / 2) * swing.error

    def widened(bound: np.ndarray, outward: int) -> np.ndarray:
        has_its_sign = bound * slopes.slope > 0
        factor = np.divide(bound, slopes.slope, out=np.ones_like(bound), where=has_its_sign)
        reach = outward * np.sign(slopes.slope) * np.hypot(np.log(factor), of_share)
        return np.where(has_its_sign, slopes.slope * np.exp(reach), bound)

    lower, upper = widened(slopes.lower, outward=-1), widened(slopes.upper, outward=1)
    return Slopes(
        slopes.slope / swing.share, lower / swing.share, upper / swing.share, slopes.p_value
    )


def _significant(p_value: xr.DataArray, rate: float) -> xr.DataArray:
    places = [dim for dim in p_value.dims if dim not in SEPARATE_MAPS]
    highest = xr.apply_ufunc(
        _highest_significant,
        _in_one_chunk(p_value, places),
        kwargs={"rate": rate, "place_axes": len(places)},
        input_core_dims=[places],
        dask="parallelized",
        output_dtypes=["f4"],
    )
    return (p_value <= highest).astype("f4").where(p_value.notnull())


def _highest_significant(p_values: np.ndarray, rate: float, place_axes: int) -> np.ndarray:
    """Benjamini and Hochberg's threshold for each map, or -1 if no place passes."""
    ordered = np.sort(p_values.reshape(*p_values.shape[: p_values.ndim - place_axes], -1))
    tests = np.isfinite(ordered).sum(axis=-1, keepdims=True)
    passes = ordered * tests <= rate * np.arange(1, ordered.shape[-1] + 1)
    return np.where(passes, ordered, -1).max(axis=-1)


def _descriptions(record: Record, level: float, rate: float) -> dict[str, dict[str, object]]:
    unit = f"{record.name.removeprefix('fog_')} a decade"
    of_slope = {"units": "(10 year)-1"}
    interval = f"end of the {_percent(level)} interval of the trend, in {unit}"
    return {
        "slope": {"long_name": f"trend in {record.quantity}, in {unit}", **of_slope},
        "slope_lower": {"long_name": f"lower {interval}", **of_slope},
        "slope_upper": {"long_name": f"upper {interval}", **of_slope},
        "p_value": {"long_name": "two-sided p-value of the Mann-Kendall test", "units": "1"},
        "significant": {
            "long_name": f"whether significant at a false-discovery rate of {_percent(rate)}",
            "flag_values": np.array([0, 1], np.float32),
            "flag_meanings": "not_significant significant",
        },
        "years_used": {"long_name": "number of years in the trend", "units": "1"},
        "breaks": {"long_name": "number of jumps in the station's record", "units": "1"},
    }


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
