"""Which seasons or months a figure shows, and what it calls them."""

from typing import TypeAlias, TypeVar

from fogmap.errors import InputError
from fogmap.maps.layers import ANNUAL
from fogmap.options import listed

Held = TypeVar("Held")
Wanted: TypeAlias = str | list[str] | None

TITLES = {
    "DJF": "December–February",
    "MAM": "March–May",
    "JJA": "June–August",
    "SON": "September–November",
    ANNUAL: "Whole year",
}
SHORT_TITLES = TITLES | {"DJF": "Dec–Feb", "MAM": "Mar–May", "JJA": "Jun–Aug", "SON": "Sep–Nov"}


def chosen_periods(held: dict[str, Held], periods: Wanted) -> dict[str, Held]:
    """The `periods` of those held. By default, the year is shown only if there is nothing else."""
    if periods is None:
        wanted = [label for label in held if label != ANNUAL] or [ANNUAL]
    else:
        wanted = listed(periods)
    if not wanted or not set(wanted) <= set(held):
        raise InputError(f"periods must be among {', '.join(held)}, not {periods!r}.")
    return {label: held[label] for label in wanted}


def period_title(label: str, *, short: bool = False) -> str:
    return (SHORT_TITLES if short else TITLES).get(label, label)
