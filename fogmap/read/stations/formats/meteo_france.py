"""The three-hourly SYNOP reports of Météo-France."""

import numpy as np
import pandas as pd

from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import labels, numbers
from fogmap.read.stations.formats.format import Format, Reports
from fogmap.read.stations.tables import Table


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    reports["station"] = labels(cells["numer_sta"])
    reports["time"] = times.parse(cells["date"])
    if "tp" in reports:
        reports["tp"] = reports["tp"].clip(min=0)  # -0.1 is a trace
    if "tcc" in reports:
        reports["tcc"] = reports["tcc"].clip(max=1)  # 101% is a hidden sky
    if "wind_direction" in reports:
        reports["wind_direction"][reports["wind_direction"] == 0] = np.nan  # calm
    if "ww" in cells:
        codes = numbers(cells["ww"])
        reports["present_weather"] = present_weather.from_codes(codes, present_weather.MANNED)
    return reports


SYNOP = Format(
    credit="Station reports: Météo-France",
    signature=("numer_sta", "date", "vv"),
    quantities={
        "visibility": ("vv", "m"),
        "t2m": ("t", "K"),
        "d2m": ("td", "K"),
        "tp": ("rr1", "mm"),
        "sp": ("pres", "Pa"),
        "msl": ("pmer", "Pa"),
        "tcc": ("n", "%"),
        "cbh": ("hbas", "m"),
        "wind_speed": ("ff", "m/s"),
        "wind_direction": ("dd", "degrees"),
        "relative_humidity": ("u", "%"),
    },
    quirks=_quirks,
    zone="UTC",
    codes=("ww",),
    text=("numer_sta", "date"),
)
