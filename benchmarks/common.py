"""What the benchmarks share."""

import os
import time
from pathlib import Path

import fogmap


def real_data():
    """The folder of real sample files, or None."""
    folder = os.environ.get("FOGMAP_DATA")
    if not folder:
        print("Skipped: FOGMAP_DATA does not name a folder of real data.")
    return folder and Path(folder)


def dutch():
    """The Dutch station analysis, terrain and stations, or None."""
    data, cube = real_data(), os.environ.get("FOGMAP_DUTCH_CUBE")
    if data and not cube:
        print("Skipped: FOGMAP_DUTCH_CUBE does not name the Dutch station analysis's folder.")
    if not (data and cube):
        return None
    folder = data / "netherlands"
    return (
        fogmap.open_reanalysis([cube, folder / "orography.nc"]),
        fogmap.open_dem(folder / "dem.tif"),
        fogmap.read_stations(folder / "stations", locations=folder / "stations.csv"),
    )


def seconds(work, repeats=1):
    """The shortest of some runs, by the clock on the wall."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
