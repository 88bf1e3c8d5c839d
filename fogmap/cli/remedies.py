"""Messages name their remedies as Python has them. The command line names its own."""

import re

# Each has an option of the same name.
OPTIONS = (
    "accumulations", "at", "bounds", "counts", "day_offset", "dem", "extra", "land_cover",
    "lead", "min_coverage", "period", "segment_km", "stations", "test_share", "test_years",
    "train_on",
)  # fmt: skip
# From patterns to what replaces them, in this order.
PHRASES = {
    # Many messages give both: "timezone (--timezone)".
    r"\b[a-z_]+=? \((?:such as )?(--[^)]+)\)": r"\1",
    r"fogmap\.skip_checks\('\w+'\) or ": "",
    r"overwrite=True or ": "",
    r"(?:ds|obs)\.fog\.fit(?:\(\w*\))?": "`fogmap train`",
    r"(?:ds|obs)\.fog\.(calibrate|evaluate)(?:\([\w, ]*\))?": r"`fogmap \1`",
    r"accumulations='hourly' or 'running' to open_reanalysis": "--accumulations hourly or running",
    r"Make it with open_surface": "Give --dem",
    r"can map fog_hours": "can map hours of fog, with --hours 0-23",
    r"by='(\w+)'": r"--by \1",
    r"a shorter period for by\b": "a shorter period for --by",
    r"Pass locations\b": "Pass --locations",
    r"give period\b": "give --period",
    r"Pass groups= to give your own": "Pass --coastline to tell coastal ones",
    r"If they are too, set counts\.attrs\['fog_visibility'\]": "Leave out --counts",
    r"attrs\['set_aside'\] lists them all": "--skip-check and the check's name keeps them",
    r"Give them one with set_crs": "Assign one in a GIS, or with ogr2ogr -a_srs",
    r"\.rio\.write_crs\(\.\.\.\) or ": "",
    r"map and use by_region": "use `fogmap map` and then `fogmap regions`",
    r"with explode\(\)": "in a GIS",
    r"use fog_days\(model, at=points\)": "use `fogmap sites`",
    r"of hour first, as with \.sel\(hour=\.\.\.\)": "of hour: map a window, as --hours 6-9",
}
_NAMES = "|".join(OPTIONS)
# An option is "dem=", or a name that no sentence would hold, as "day_offset".
_OPTION = re.compile(rf"(?<![\w/'-])(?:({_NAMES})=(?![\w'])|(?=[a-z]+_)({_NAMES})(?= |[.,]\s|\.$))")


def for_the_command_line(message: str) -> str:
    for pattern, replacement in PHRASES.items():
        message = re.sub(pattern, replacement, message)
    return _OPTION.sub(lambda found: f"--{(found[1] or found[2]).replace('_', '-')}", message)
