"""Which of a station's reports stand for each hour.

Extra reports come in bad weather, so only routine ones count: those at a minute of the hour that
the station kept to that day. The last of them on or before the hour stands for it.
"""

import numpy as np

LATE_MINUTES = 5  # a report this soon after the hour belongs to it, if there is no earlier one
JITTER_MINUTES = 2  # a report this near to a routine minute fills in for a missing one
SPARE_MINUTES = 15  # and so does a routine report up to this much older than the usual one


def hour_of(minutes: np.ndarray) -> np.ndarray:
    """The hour that a report belongs to, both counted from 1970."""
    return (minutes - LATE_MINUTES + 59) // 60


def routine_reports(minutes: np.ndarray, special: np.ndarray) -> np.ndarray:
    """Positions of one station's usable reports, ordered so that each hour's best comes last."""
    minute = minutes % 60
    if (minute == minute[0]).all():
        return np.arange(len(minutes))
    hour = hour_of(minutes)
    _, day = np.unique(hour // 24, return_inverse=True)
    schedule = _schedule(day[~special], hour[~special], minute[~special], day.max() + 1)

    # Minutes before the hour; being late counts as being older than any spare report.
    age = -np.arange(60) % 60.0
    age[1 : LATE_MINUTES + 1] = SPARE_MINUTES - 0.1 * np.arange(LATE_MINUTES)[::-1]
    freshest = np.where(schedule, age, np.inf).min(axis=1, keepdims=True)
    schedule &= age <= freshest + SPARE_MINUTES
    shifts = range(-JITTER_MINUTES, JITTER_MINUTES + 1)
    nearly = np.any([np.roll(schedule, shift, axis=1) for shift in shifts], axis=0)

    on_time = schedule[day, minute]
    usable = np.flatnonzero(on_time | (nearly[day, minute] & ~special))
    return usable[np.lexsort((~special[usable], -age[minute[usable]], on_time[usable]))]


def _schedule(day: np.ndarray, hour: np.ndarray, minute: np.ndarray, days: int) -> np.ndarray:
    """(day, minute): used over half as often as the commonest; at all, if none is common."""
    _, distinct = np.unique(hour * 60 + minute, return_index=True)
    counts = np.bincount((day * 60 + minute)[distinct], minlength=days * 60).reshape(days, 60)
    commonest = counts.max(axis=1, keepdims=True)
    hours = np.bincount(day[np.unique(hour, return_index=True)[1]], minlength=days)[:, None]
    return np.where(4 * commonest < hours, counts > 0, 2 * counts > commonest)
