"""The section on how a result was made, and whom to credit."""

from collections.abc import Iterator, Mapping

from fogmap.report.blocks import Block, Bullets, Heading, Text

LISTS = {
    "credits": "Data credits",
    "inputs": "Inputs",
    "history": "History",
    "references": "References",
}


def how_it_was_made(attrs: Mapping) -> Iterator[Block]:
    if methods := attrs.get("methods"):
        yield Text(methods)
    if stations := attrs.get("stations"):
        yield Heading("Stations")
        yield Text(stations)
    for name, heading in LISTS.items():
        if lines := str(attrs.get(name, "")).splitlines():
            yield Heading(heading)
            yield Bullets(lines)
