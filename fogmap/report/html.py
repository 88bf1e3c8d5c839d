"""From sections of blocks to one page."""

from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jinja2

from fogmap.report.blocks import Block

SUFFIXES = (".html", ".htm")


def write_page(path: Path, title: str, body: Mapping[str, list[Block]], simulated: bool) -> None:
    """Sections with no blocks are left out."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    page = template.render(
        title=title,
        simulated=simulated,
        sections={heading: blocks for heading, blocks in body.items() if blocks},
        version=version("fogmap"),
    )
    path.write_text(page, "utf-8", errors="replace")
