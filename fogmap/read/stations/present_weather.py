"""Present weather as CF flags, which add up: fog in rain is FOG + RAIN.

0 means that the station looked and saw none of them. NaN means that it did not look.
"""

import re
from collections.abc import Iterable

import numpy as np

FOG, RAIN, SNOW = 1, 2, 4

FLAG_ATTRS = {
    "flag_masks": np.array([FOG, RAIN, SNOW], np.float32),
    "flag_meanings": "fog rain snow",
}


def _code_table(fog: Iterable[int], rain: Iterable[int], snow: Iterable[int]) -> np.ndarray:
    flags = np.zeros(100)
    for flag, codes in ((FOG, fog), (RAIN, rain), (SNOW, snow)):
        flags[list(codes)] += flag
    return flags


# WMO code table 4677 (ww), for observers. Codes 20-29 are the past hour, 40 is distant fog, and
# 41 is fog in patches.
MANNED = _code_table(
    fog=range(42, 50),
    rain=[*range(50, 70), *range(80, 85), 91, 92, 95, 97],
    snow=[*range(68, 76), 77, 78, *range(83, 89), 93, 94],
)
# WMO code table 4680 (wawa), for automatic stations. Code 31 is fog in patches.
AUTOMATIC = _code_table(
    fog=[30, *range(32, 36)],
    rain=[*range(40, 45), 47, 48, *range(50, 69), *range(80, 85), 92, 95],
    snow=[45, 46, 67, 68, *range(70, 74), 77, 85, 86, 87],
)
# The national codes of the Korea Meteorological Administration.
KOREAN = _code_table(fog=[16], rain=[1, 2, 3, 4, 6, 9], snow=[5, 6, 8, 9, 10, 11])

METAR_GROUP = re.compile(
    r"[+-]?(VC|MI|BC|PR|DR|BL)?(?:SH|TS|FZ)*"
    r"((?:DZ|RA|SN|SG|IC|PL|GR|GS|UP|BR|FG|FU|VA|DU|SA|HZ|PO|SQ|FC|SS|DS)*)"
)
_METAR_FLAGS = {"FG": FOG, "RA": RAIN, "DZ": RAIN, "UP": RAIN, "SN": SNOW, "SG": SNOW, "GS": SNOW}
_WORDS = {FOG: "fog|туман", RAIN: "rain(?!s)|drizzle|дожд|морос", SNOW: "snow|sleet|снег|снеж"}
_NOT_AT_THE_STATION = re.compile(
    r"\bno\b|shallow|patch|partial|vicinity|distan|recent|blowing|drifting"
    r"|приземн|поземн|поз[её]мок|метел|клочья|частичн|вблизи|окрестн|расстоян"
)


def from_codes(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Flags for two-digit codes; NaN where there is no such code."""
    known = (codes >= 0) & (codes < len(table))
    return np.where(known, table[np.where(known, codes, 0).astype(int)], np.nan)


def from_metar(groups: str) -> int:
    """Flags for groups such as "-RA FG". Shallow, patchy, blown or nearby weather sets none."""
    matches = (METAR_GROUP.fullmatch(group) for group in re.split(r"[\s,]+", groups))
    codes = "".join(match[2] for match in matches if match and not match[1])
    return sum({_METAR_FLAGS.get(code, 0) for code in re.findall("..", codes)})


def from_words(text: str) -> int:
    """Flags for a list such as "Light rain, fog", in English or Russian."""
    items = [
        item for item in re.split("[,;]", text.lower()) if not _NOT_AT_THE_STATION.search(item)
    ]
    return sum(flag for flag, words in _WORDS.items() if re.search(words, " ".join(items)))


def combine(*flags: np.ndarray) -> np.ndarray:
    """All that several groups of one report saw; NaN where none of them looked."""
    union = np.bitwise_or.reduce(np.nan_to_num(flags).astype(int))
    return np.where(np.isnan(flags).all(axis=0), np.nan, union)
