"""How a batch map scales with years, area and workers, on simulated weather."""

import pickle
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
import psutil
import xarray as xr

import fogmap
from benchmarks.common import seconds
from fogmap import cluster
from fogmap.simulate import Simulation

BASE = Simulation("2010-11-29", "2011-12-01", width=1.0, height=1.0, resolution=1 / 120)
VARIABLES = ["t2m", "d2m", "u10", "v10", "sp", "tp", "ssrd", "z"]


def write(simulation, folder):
    """Monthly files. Later years repeat the first, which keeps the simulation small."""
    folder.mkdir()
    year = replace(simulation, end=BASE.end).cube[VARIABLES]
    year[["z"]].to_netcdf(folder / "terrain.nc")
    for month, hours in simulation.time.groupby(simulation.time.strftime("%Y-%m")).items():
        part = year.drop_vars("z").isel(time=simulation.time.get_indexer(hours) % 8760)
        part.assign_coords(time=hours).to_netcdf(folder / f"{month}.nc")


def peak_megabytes():
    """Of this process, by Linux's own count."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3


def run(name, simulation, model, folder, workers):
    ds, dem = fogmap.open_reanalysis(folder / "weather"), simulation.dem
    with cluster.connected(workers) as client:
        # Workers import fogmap and load its compiled code before the clock starts.
        ds.isel(time=slice(900)).fog.fog_days(model, dem=dem[:20], by="month").compute()
        client.run(lambda: __import__("fogmap") and None)
        took = seconds(lambda: fogmap.map_to(ds, folder / f"{workers}.zarr", model, dem))
        peak = max(client.run(peak_megabytes).values())
    work = int(dem.count()) * len(simulation.time)
    print(
        f"{name:<18}{workers} workers {work / 1e6:6.0f} million cell-hours {took:6.1f} s "
        f"{took * workers / work * 1e9:5.0f} ns each {peak:5.0f} MB a worker",
        flush=True,
    )
    return took


def europe(model):
    """Plan 15 million cells and 30 years, as far as a scheduler would before the first task."""
    coords = {
        "time": pd.date_range("1991-01-01", "2020-12-31 23:00", freq="h"),
        "latitude": np.arange(720, 339, -1) / 10,
        "longitude": np.arange(-110, 311) / 10,
    }
    shape = [len(axis) for axis in coords.values()]
    attrs = {"accumulation": "hour ending at the stamp"}
    fields = {
        name: (list(coords), da.full(shape, n, "f4", chunks=(2208, 128, 141)), attrs)
        for n, name in enumerate(VARIABLES[:-1])
    }
    ds = xr.Dataset(fields, coords, {"source": model.source.name})
    axes = {"y": 70 - np.arange(3600) / 104, "x": np.arange(4200) / 104 - 10}
    dem = xr.DataArray(np.ones((3600, 4200), "f4"), axes).rio.write_crs(4326)

    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    (maps,) = dask.optimize(ds.fog.fog_days(model, dem=dem))
    graph = dict(maps.__dask_graph__())
    dask.order.order(graph)
    size, took = len(pickle.dumps(graph)), time.perf_counter() - start
    grown = psutil.Process().memory_info().rss - before
    print(
        f"Europe: {len(graph):,} tasks, {size / 1e6:.0f} MB pickled, "
        f"{grown / 1e6:.0f} MB of memory; "
        f"built, optimised, ordered and pickled in {took:.0f} s"
    )


def main():
    model = BASE.cube[VARIABLES].fog.fit(BASE.stations, dem=BASE.dem)
    europe(model)
    for name, simulation in {
        "One year": BASE,
        "Ten years": replace(BASE, end="2020-12-01"),
        "Ten times the area": replace(BASE, width=3.2, height=3.2),
    }.items():
        # Each simulation has weather of its own, which is not the model's.
        with tempfile.TemporaryDirectory() as folder, fogmap.skip_checks("source"):
            write(simulation, Path(folder, "weather"))
            two = run(name, simulation, model, Path(folder), 2)
            if name == "Ten years":
                one = run(name, simulation, model, Path(folder), 1)
                print(f"Two workers are {one / two:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
