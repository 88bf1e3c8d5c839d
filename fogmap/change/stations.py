"""The jumps in stations' records: as a table, and as trends and anomalies need them."""

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.change.periods import with_every_year, yearly_counts
from fogmap.checks.counts import counted_visibility
from fogmap.errors import InputError, TooLittleData, warn
from fogmap.geo.places import Places
from fogmap.geo.points import POSITION, as_points, some_names
from fogmap.maps.climatology import count_name
from fogmap.overrule import BREAKS, how_to_skip, is_on
from fogmap.place.breaks import LEAST_YEARS, find_breaks, jumps_in_words
from fogmap.provenance import Provenance, step


def breaks(counts: xr.Dataset) -> pd.DataFrame:
    """Where a station's record jumps against its neighbours', as when its instrument changes.

    The logarithm of each station's yearly count is held against the median of its neighbours',
    from which their own jumps are removed. A jump is a step that no gradual drift explains, of a
    quarter or more, with three years or more on either side.

    Parameters
    ----------
    counts
        From `read_counts`, stations from `read_stations`, or their observed fog days or hours.
        Pass the whole network, since its stations are each other's witnesses.

    Returns
    -------
    DataFrame
        A row for each jump: `station`, `year` (the first at the new level), `ratio` (after over
        before), `p_value`, `neighbours` (0 if the record had to be judged by itself), and the
        station's `name` and position.

    References
    ----------
    Caussinus and Mestre (2004), Applied Statistics 53, 405-425, for the penalised likelihood.
    Menne and Williams (2009), Journal of Climate 22, 1700-1717, for the use of neighbours.
    """
    counts = yearly_counts(counts, "month")
    if not is_of_stations(counts):
        raise InputError(
            "Breaks are found in what stations observed, and need their longitude and latitude. "
            "Pass the result of read_counts or read_stations."
        )
    if counts.sizes["year"] < LEAST_YEARS:
        raise TooLittleData(
            f"Finding a break takes {LEAST_YEARS} years or more, but there are "
            f"{counts.sizes['year']}. Read a longer record."
        )
    stations = as_points(counts)
    series = with_every_year(counts[count_name(counts)])
    in_order = series.transpose("station", "year", ..., missing_dims="ignore")
    values = in_order.values.reshape(stations.sizes["station"], series.sizes["year"], -1)
    found = find_breaks(values.astype(float), Places.of(stations))

    station, year = np.nonzero(np.isfinite(found.ratio))
    columns = {
        "station": stations.station.values[station],
        "year": series.year.values[year],
        "ratio": found.ratio[station, year],
        "p_value": found.p_value[station, year],
        "neighbours": found.neighbours[station, year].astype(int),
    }
    about = [name for name in ("name", *POSITION) if name in stations.coords]
    table = pd.DataFrame(columns | {name: stations[name].values[station] for name in about})
    table.attrs.update(provenance_after(step("breaks"), counts).attrs | definition_of(counts))
    if note := note_on_set_aside(counts):
        table.attrs["comment"] = note
    return table


def provenance_after(step_taken: str, counts: xr.Dataset) -> Provenance:
    """Counts that were only read have no history yet, and are named as the step's input."""
    earlier = Provenance.recorded_in(counts.attrs)
    return earlier.then(step_taken, counts=None if earlier.history else counts)


def is_modelled(counts: xr.Dataset) -> bool:
    return "model" in counts.attrs or "swing" in counts.attrs or "applicable" in counts


def is_interpolated(counts: xr.Dataset) -> bool:
    return any(": interpolate(" in line for line in Provenance.recorded_in(counts.attrs).history)


def definition_of(counts: xr.Dataset) -> dict[str, str]:
    """The attribute `fog_definition`, which tables of counts do not bring with them."""
    if "fog_definition" in counts.attrs:
        return {"fog_definition": counts.attrs["fog_definition"]}
    if not is_of_stations(counts):
        return {}
    limit = f"{counted_visibility(counts):g} m"
    return {"fog_definition": f"Fog as the stations counted it, taken to be under {limit}."}


def note_on_set_aside(counts: xr.Dataset) -> str:
    """A summary of the attribute `set_aside`, whose lines each start with a station."""
    lines = counts.attrs.get("set_aside", "").splitlines()
    if not lines:
        return ""
    stations = list(dict.fromkeys(line.partition(": ")[0] for line in lines))
    return (
        f"The checks on input set readings aside at {len(stations):,} of the stations that were "
        f"read: {some_names(stations)}."
    )


def is_of_stations(counts: xr.Dataset) -> bool:
    """Whether these are what stations observed, with their positions."""
    has_stations = "station" in counts.dims or "station" in counts.coords
    return (
        has_stations and "longitude" in counts and "latitude" in counts and not is_modelled(counts)
    )


def jumps_of(counts: xr.Dataset) -> xr.DataArray | None:
    """The ratios (station, year) as `find_breaks` gives them, if there can be any. Lazy."""
    if not (is_of_stations(counts) and is_on(BREAKS)):
        return None
    series = with_every_year(counts[count_name(counts)]).reset_coords(drop=True)
    station = [dim for dim in series.dims if dim == "station"]  # One alone has no such dimension.
    parts = [dim for dim in series.dims if dim not in ("station", "year")]
    unknown = xr.full_like(counts.longitude, np.nan, float)
    position = [counts.get(name, unknown).reset_coords(drop=True) for name in POSITION]
    return xr.apply_ufunc(
        _ratios,
        series.chunk(-1) if series.chunks else series,
        *(each.chunk(-1) if each.chunks else each for each in position),
        input_core_dims=[[*station, "year", *parts], *[station] * len(position)],
        output_core_dims=[[*station, "year"]],
        dask="parallelized",
        output_dtypes=[float],
    )


def note_on_jumps(counts: xr.Dataset, ratio: xr.DataArray | None, remedy: str) -> str:
    """What was done about them, for the result's comment. It warns of any that it can name."""
    if ratio is None:
        has_stations = "station" in counts.dims and not is_modelled(counts)
        return "The records were not searched for jumps." if has_stations else ""
    if ratio.chunks:
        return f"Where a record jumps against its neighbours', {remedy}."
    if ratio.isnull().all():
        return "No record was found to jump against its neighbours'."
    ids = np.atleast_1d(ratio.station if "station" in ratio.dims else counts.station)
    jumps = jumps_in_words(ids, ratio.year.values, np.atleast_2d(ratio))
    note = f"Where a record jumps against its neighbours', {remedy}: {jumps}."
    warn(f"{note} `fogmap breaks` or .fog.breaks() lists all. {how_to_skip(BREAKS)}")
    return note


def _ratios(
    counts: np.ndarray, longitude: np.ndarray, latitude: np.ndarray, elevation: np.ndarray
) -> np.ndarray:
    shape = counts.shape[: np.ndim(longitude) + 1]
    longitude, latitude, elevation = np.atleast_1d(longitude, latitude, elevation)
    places = Places(longitude, latitude, {"elevation": elevation})
    by_part = counts.reshape(len(places), shape[-1], -1).astype(float)
    return find_breaks(by_part, places).ratio.reshape(shape)
