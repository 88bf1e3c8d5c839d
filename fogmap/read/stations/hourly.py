"""Which of a station's reports stand for each hour.

Extra reports come in bad weather, so only routine ones count: those at a minute of the hour that
the station kept to around that day. The last of them on or before the hour stands for it.
"""

import numpy as np

LATE_MINUTES = 5  # a report this soon after the hour belongs to it
JITTER_MINUTES = 2  # a report this near to a routine minute fills in for a missing one
SPARE_MINUTES = 15  # and so does a routine report up to this much older than the usual one

# For each minute of the hour, the time left to the next. Being late is as bad as the oldest spare.
_AGE = -np.arange(60) % 60.0
_AGE[1 : LATE_MINUTES + 1] = SPARE_MINUTES - 0.1 * np.arange(LATE_MINUTES)[::-1]


def hour_of(minutes: np.ndarray) -> np.ndarray:
    """The hour that a report belongs to, both counted from 1970."""
    return (minutes - LATE_MINUTES + 59) // 60


def routine_reports(minutes: np.ndarray, special: np.ndarray) -> np.ndarray:
    """Positions of one station's usable reports, ordered so that each hour's best comes last."""
    minute = minutes % 60
    if (minute == minute[0]).all():
        return np.arange(len(minutes))
    _, day = np.unique(minutes // 1440, return_inverse=True)
    schedule = _schedule(minutes[~special], day[~special], day.max() + 1)
    shifts = range(-JITTER_MINUTES, JITTER_MINUTES + 1)
    nearly = np.any([np.roll(schedule, shift, axis=1) for shift in shifts], axis=0)
    on_time = schedule[day, minute]
    usable = np.flatnonzero(on_time | (nearly[day, minute] & ~special))
    return usable[np.lexsort((~special[usable], -_AGE[minute[usable]], on_time[usable]))]


def _schedule(minutes: np.ndarray, day: np.ndarray, days: int) -> np.ndarray:
    """For each day and minute of the hour, whether reports at that minute stand for an hour."""

    def over_three_days(bins: np.ndarray, width: int) -> np.ndarray:
        counts = np.bincount(bins + width, minlength=(days + 2) * width).reshape(-1, width)
        return counts[:-2] + counts[1:-1] + counts[2:]

    _, once_a_minute = np.unique(minutes, return_index=True)
    _, once_an_hour = np.unique(minutes // 60, return_index=True)
    counts = over_three_days((day * 60 + minutes % 60)[once_a_minute], 60)
    commonest = counts.max(axis=1, keepdims=True)
    routine = 2 * counts > commonest
    freshest = np.where(routine, _AGE, np.inf).min(axis=1, keepdims=True)
    keeps_no_schedule = 4 * commonest < over_three_days(day[once_an_hour], 1)
    return (routine & (freshest + SPARE_MINUTES >= _AGE)) | keeps_no_schedule
