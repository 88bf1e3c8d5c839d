"""The attributes that say what a count is a count of."""

from dataclasses import replace

from fogmap.calendar.clock import offset_text
from fogmap.count.hours import ClockHours
from fogmap.count.limits import Limits
from fogmap.model.definition import FogDefinition

# The attribute of counts that were made for each hour by itself. It outlasts a sum over them.
EACH_HOUR = "each_hour"


def meaning(
    definition: FogDefinition,
    day_offset: float,
    hours: ClockHours | None = None,
    limits: Limits | None = None,
) -> dict[str, object]:
    """The definition of fog and the clock, in words and in numbers."""
    limits = limits or Limits((definition.visibility,))
    attrs: dict[str, object] = {
        **replace(definition, visibility=limits.metres[0]).attrs,
        "fog_definition": definition.in_words_for(limits.in_words),
        "day_offset": day_offset,
    }
    if len(limits.metres) > 1:
        del attrs["fog_visibility"]  # The coordinate says it.
    clock = f"Days run from midnight to midnight at {offset_text(day_offset)}."
    if hours:
        clock += f" Hours are on the civil clock of {hours.zone}."
        attrs |= {"timezone": hours.zone, "local_hours": list(hours.hours)}
        attrs |= {EACH_HOUR: 1} if hours.each else {}
    return attrs | {"clock": clock}
