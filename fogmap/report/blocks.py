"""What a page is made of. The template escapes all of their text."""

import warnings
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Self

import matplotlib
import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Text:
    text: str
    kind: str = "plain"  # Or "finding" or "verdict", which stand out.


@dataclass(frozen=True)
class Heading:
    heading: str


@dataclass(frozen=True)
class Facts:
    facts: dict[str, str]


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Picture:
    url: str
    title: str
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str) -> Self:
        """As SVG whose text is text, so that the reader's fonts draw names in any script."""
        image = BytesIO()
        settings = {"svg.fonttype": "none", "svg.hashsalt": "fogmap", "svg.image_inline": True}
        with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(image, format="svg", dpi=170, metadata=unsigned)
        url = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
        return cls(url, figure.get_suptitle().replace(r"\$", "$") or caption, caption)


@dataclass(frozen=True)
class DataTable:
    columns: list[tuple[str, bool]]  # The heading, and whether the column holds numbers.
    rows: list[tuple[str, ...]]
    caption: str

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str, formats: dict[str, str] | None = None) -> Self:
        """`formats` has format specifications by column. Other fractions get three decimals."""
        cells, columns = [], []
        for name, column in frame.items():
            spec = (formats or {}).get(str(name), ".3f" if column.dtype.kind == "f" else "")
            cells.append(["–" if pd.isna(value) else format(value, spec) for value in column])
            columns.append((str(name).replace("_", " "), bool(spec) or column.dtype.kind in "iu"))
        return cls(columns, list(zip(*cells, strict=True)), caption)


Block = Text | Heading | Facts | Bullets | Picture | DataTable
