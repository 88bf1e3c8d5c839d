"""Hourly synoptic records (ASOS) of the Korea Meteorological Administration."""

import re

import numpy as np
import pandas as pd

from fogmap.read.cloud_base import NO_CLOUD_BASE
from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import decode, labels, numbers
from fogmap.read.stations.formats.format import Format, Reports, anywhere_at, quiet_where_blank
from fogmap.read.stations.tables import Table

_KST = "UTC+9"
_API_HEADER = (
    "TM,STN,WD,WS,GST_WD,GST_WS,GST_TM,PA,PS,PT,PR,TA,TD,HM,PV,RN,RN_DAY,RN_JUN,RN_INT,SD_HR3,"
    "SD_DAY,SD_TOT,WC,WP,WW,CA_TOT,CA_MID,CH_MIN,CT,CT_TOP,CT_MID,CT_LOW,VS,SS,SI,ST_GD,TS,"
    "TE_005,TE_01,TE_02,TE_03,ST_SEA,WH,BF,IR,IX"
)
_PORTAL_FLAGS = {
    "t2m": "기온qc플래그",
    "skt": "지면온도qc플래그",
    "tp": "강수량qc플래그",
    "sp": "현지기압qc플래그",
    "msl": "해면기압qc플래그",
    "wind_speed": "풍속qc플래그",
    "wind_direction": "풍향qc플래그",
    "relative_humidity": "습도qc플래그",
}


def api_reply_as_csv(text: str) -> str:
    """The API's own reply is aligned with spaces under a two-line header. Other text is kept."""
    if not re.search(r"^# YYMMDDHHMI +STN +WD +WS +GST", text[:20_000], re.M):
        return text
    rows = ("" if line.startswith("#") else ",".join(line.split()) for line in text.split("\n")[1:])
    return "\n".join([_API_HEADER, *rows])


def _api_quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    # -9 means missing, but is also a temperature. Then the rest of the report must bear it out.
    written = {name: numbers(cells[API.quantities[name][0]]) for name in reports}
    air, dew = written.get("t2m", np.nan), written.get("d2m", np.nan)
    no_humidity = written.get("relative_humidity", 0) < 0
    unlikely = {"t2m": no_humidity | (dew > -8), "d2m": no_humidity, "skt": air > 10}
    for name, values in written.items():
        reports[name][(values <= -99) | ((values == -9) & unlikely.get(name, True))] = np.nan
    reports |= {"station": labels(cells["stn"]), "time": times.parse(cells["tm"])}
    # IR 4 says that rain was not measured, and IX 3 or 6 that weather was not observed.
    unmeasured = numbers(cells["ir"]) == 4 if "ir" in cells else False
    reports = _shared_quirks(reports, cells.get("ww"), unmeasured)
    if "ix" in cells and "ww" in cells:
        reports["present_weather"][np.isin(numbers(cells["ix"]), (3, 6))] = np.nan
    return reports


def _portal_quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    reports |= {"station": labels(cells["지점"]), "time": times.parse(cells["일시"])}
    if "지점명" in cells:
        reports["name"] = labels(cells["지점명"])
    reports = _shared_quirks(reports, cells.get("현상번호(국내식)"), False)
    for name, flag in _PORTAL_FLAGS.items():
        if name in reports and flag in cells:
            reports[name][numbers(cells[flag]) == 1] = np.nan
    return reports


def _shared_quirks(
    reports: Reports, weather: pd.Series | None, rain_unmeasured: np.ndarray | bool
) -> Reports:
    if "tp" in reports:
        rain = reports["tp"]
        gauged = anywhere_at(reports["station"], np.isfinite(rain))
        rain[np.isnan(rain) & gauged & np.logical_not(rain_unmeasured)] = 0
        # From November to March the column holds three-hour totals.
        month = (reports["time"] - pd.Timedelta(minutes=1)).month
        rain[(month < 4) | (month > 10)] = np.nan
    if "wind_direction" in reports:
        reports["wind_direction"][reports["wind_direction"] == 0] = np.nan
    if "cbh" in reports and "tcc" in reports:
        reports["cbh"][np.isnan(reports["cbh"]) & (reports["tcc"] == 0)] = NO_CLOUD_BASE
    if weather is not None:
        flags = decode(weather, _weather)
        reports["present_weather"] = quiet_where_blank(flags, reports["station"], reports)
    return reports


def _weather(text: str) -> float:
    """Two-digit codes are strung together, and the first may have lost its leading zero."""
    digits = text.removesuffix(".0")
    if not digits.isdigit():
        return np.nan
    codes = re.findall("..", digits.zfill(len(digits) + len(digits) % 2))
    return np.bitwise_or.reduce([int(present_weather.KOREAN[int(code)]) for code in codes])


API = Format(
    credit="Station reports: Korea Meteorological Administration",
    signature=("tm", "stn", "vs"),
    quantities={
        "visibility": ("vs", "10 m"),
        "t2m": ("ta", "degC"),
        "d2m": ("td", "degC"),
        "skt": ("ts", "degC"),
        "tp": ("rn", "mm"),
        "sp": ("pa", "hPa"),
        "msl": ("ps", "hPa"),
        "ssrd": ("si", "MJ/m2"),
        "cbh": ("ch_min", "100 m"),
        "tcc": ("ca_tot", "tenths"),
        "wind_speed": ("ws", "m/s"),
        "wind_direction": ("wd", "10 degrees"),
        "relative_humidity": ("hm", "%"),
    },
    quirks=_api_quirks,
    zone=_KST,
    codes=("tm", "stn", "ir", "ix"),
    text=("ww",),
)

PORTAL = Format(
    credit="Station reports: Korea Meteorological Administration",
    signature=("지점", "일시"),
    quantities={
        "visibility": ("시정(10m)", "10 m"),
        "t2m": ("기온(°c)", "degC"),
        "d2m": ("이슬점온도(°c)", "degC"),
        "skt": ("지면온도(°c)", "degC"),
        "tp": ("강수량(mm)", "mm"),
        "sp": ("현지기압(hpa)", "hPa"),
        "msl": ("해면기압(hpa)", "hPa"),
        "ssrd": ("일사(mj/m2)", "MJ/m2"),
        "cbh": ("최저운고(100m)", "100 m"),
        "tcc": ("전운량(10분위)", "tenths"),
        "wind_speed": ("풍속(m/s)", "m/s"),
        "wind_direction": ("풍향(16방위)", "degrees"),  # in degrees, despite its name
        "relative_humidity": ("습도(%)", "%"),
    },
    quirks=_portal_quirks,
    zone=_KST,
    codes=("지점", *_PORTAL_FLAGS.values()),
    text=("지점명", "일시", "현상번호(국내식)"),
)
