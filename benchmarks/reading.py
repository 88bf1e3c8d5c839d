"""Time `read_stations` beside a bare `pandas.read_csv` of the same files.

Simulated files are read at a usual size and at ten times that. If FOGMAP_DATA names the folder of
real samples, those are timed too. Run: python benchmarks/reading.py
"""

import os
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fogmap.read.stations import read_stations

HOURS = 5 * 8760
STATIONS = 2
REAL = {
    "KNMI": ("netherlands/stations/*.zip", {"skiprows": 31, "low_memory": False}),
    "KMA API": ("stations/kma-api/*.gz", {}),
    "KMA portal": ("stations/kma-portal/*.csv", {"encoding": "cp949"}),
    "METAR": ("stations/lest/*.zip", {"low_memory": False}),
    "IEM": ("stations/iem/*.txt", {}),
    "ISD": ("stations/isd-csv/*.csv", {"low_memory": False}),
    "rp5": ("stations/rp5/*.csv", {"sep": ";", "comment": "#", "index_col": False}),
    "ECCC": ("stations/eccc/*.csv", {}),
}


def simulate(stations: int) -> dict[str, pd.DataFrame]:
    """The same random reports in three layouts."""
    random = np.random.default_rng(0)
    rows = stations * HOURS
    when = pd.date_range("2015-01-01", periods=HOURS, freq="h")

    def stamps(layout: str) -> np.ndarray:
        return np.tile(when.strftime(layout), stations)

    def draw(low: int, high: int) -> pd.Series:
        return pd.Series(random.integers(low, high, rows))

    def digits(low: int, high: int, width: int) -> pd.Series:
        return draw(low, high).astype(str).str.zfill(width)

    station = pd.Series(np.repeat(np.arange(200, 200 + stations), HOURS))
    plain = {"station": station, "time": stamps("%Y-%m-%d %H:%M"), "visibility": draw(50, 30_000)}
    plain |= {"Temperature (degC)": draw(-50, 250) / 10, "Humidity (%)": draw(40, 101)}
    plain |= {"Wind speed (m/s)": draw(0, 150) / 10, "Wind direction": draw(1, 37) * 10}
    knmi = {"# STN": station, "YYYYMMDD": stamps("%Y%m%d"), "HH": stamps("%H").astype(int) + 1}
    knmi |= {"DD": draw(0, 37) * 10, "T": draw(100, 250), "TD": draw(0, 100), "VV": draw(0, 51)}
    knmi |= {"P": draw(9800, 10_400), "U": draw(40, 101), "WW": draw(0, 100), "IX": draw(5, 8)}
    others = ("FH", "FF", "FX", "T10N", "SQ", "Q", "DR", "RH", "N", "M", "R", "S", "O", "Y")
    knmi |= {name: draw(0, 9) for name in others}
    text = "K" + station.astype(str) + stamps(" %d%H%MZ ") + digits(1, 37, 2) + "0"
    text += digits(1, 25, 2) + "KT " + digits(1, 99, 2) + "00 BKN" + digits(1, 50, 3)
    text += " " + digits(10, 25, 2) + "/" + digits(0, 10, 2) + " Q" + digits(990, 1035, 4)
    metar = {"time": plain["time"], "metar": text + " NOSIG"}
    layouts = {"plain table": plain, "KNMI": knmi, "METAR": metar}
    return {name: pd.DataFrame(columns) for name, columns in layouts.items()}


def processor_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def compare(label: str, files: list[Path], options: dict[str, Any]) -> float:
    """Print the best of three turns each, and return fogmap's time."""
    turns = [
        (
            processor_seconds(lambda: read_stations(files, timezone="UTC")),
            processor_seconds(lambda: [pd.read_csv(file, **options) for file in files]),
        )
        for _ in range(3)
    ]
    ours, bare = np.min(turns, axis=0)
    print(f"{label:<28} fogmap {ours:6.3f} s   read_csv {bare:6.3f} s   ratio {ours / bare:4.1f}")
    return ours


def main() -> None:
    warnings.simplefilter("ignore")
    seconds: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.csv")
        for scale in (1, 10):
            for name, table in simulate(scale * STATIONS).items():
                table.to_csv(path, index=False)
                taken = compare(f"simulated {name} x{scale}", [path], {})
                seconds.setdefault(name, []).append(taken)
    for name, (usual, tenfold) in seconds.items():
        print(f"{name}: ten times the rows take {tenfold / usual:.1f} times as long")
    if data := os.environ.get("FOGMAP_DATA"):
        for name, (pattern, options) in REAL.items():
            compare(f"real {name}", sorted(Path(data).glob(pattern)), options)


if __name__ == "__main__":
    main()
