"""Where a result is drawn: on a new figure of panels, or in the user's own axes."""

from dataclasses import dataclass
from textwrap import fill
from typing import Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from fogmap.errors import InputError
from fogmap.plot.style import LABEL_WIDTH, WIDTH, Legend, legend_below, plain

# How wide a character of a legend or a title is, and a legend's symbol with its gaps, in inches.
LEGEND_CHARACTER, TITLE_CHARACTER, SYMBOL = 0.068, 0.085, 0.6


@dataclass(frozen=True)
class Sheet:
    figure: Figure
    axes: list[Axes]
    is_borrowed: bool = False  # The figure is the user's, so all else on it is left alone.

    @classmethod
    def borrowing(cls, ax: Axes, panel_count: int) -> Self:
        if not isinstance(ax, Axes):
            raise InputError(f"ax takes one matplotlib Axes, not {type(ax).__name__}.")
        if panel_count > 1:
            raise InputError(
                f"ax= holds one panel, and this figure has {panel_count}. Choose one with "
                "periods=, and select one visibility or year if there are several."
            )
        figure = ax.get_figure(root=True)
        assert figure is not None
        return cls(figure, [ax], is_borrowed=True)

    def add_title(self, title: str, *, above_the_panels: bool) -> None:
        """In the user's axes it replaces the panel's own title, unless it goes above that."""
        if not self.is_borrowed:
            self.figure.suptitle(plain(title), wrap=True)
            return
        (ax,) = self.axes
        characters = max(int(self._width / TITLE_CHARACTER), 24)
        lines = title.splitlines() + (ax.get_title().splitlines() if above_the_panels else [])
        ax.set_title("\n".join(plain(fill(line, characters)) for line in lines))

    def label_values(self, label: str, axis: str) -> None:
        """Name the "x" or "y" axis that all the panels share."""
        text = plain(fill(label, LABEL_WIDTH) if axis == "y" else label)
        if len(self.axes) == 1:
            self.axes[0].set(**{f"{axis}label": text})
        elif axis == "y":
            self.figure.supylabel(text, multialignment="center")
        else:
            # A label for the whole figure would lie under its legend.
            self.axes[-1].set_xlabel(text, loc="right")

    def add_legend(self, entries: Legend) -> None:
        if not entries:
            return
        columns = self._legend_columns(entries)
        if not self.is_borrowed:
            legend_below(self.figure, entries, columns)
            return
        (ax,) = self.axes
        points_down = 30 if ax.get_xlabel() else 14
        below = offset_copy(ax.transAxes, self.figure, y=-points_down, units="points")
        ax.legend(
            list(entries.values()), [plain(label, 60) for label in entries], ncols=columns,
            loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, fontsize=8,
            columnspacing=1.2,
        )  # fmt: skip

    @property
    def _width(self) -> float:
        return self.axes[0].bbox.width / self.figure.dpi if self.is_borrowed else WIDTH

    def _legend_columns(self, entries: Legend) -> int:
        """As many as fit side by side."""
        widths = [SYMBOL + LEGEND_CHARACTER * min(len(label), 60) for label in entries]
        for columns in range(len(widths), 1, -1):
            if sum(sorted(widths)[-columns:]) < self._width:
                rows = -(-len(widths) // columns)
                return -(-len(widths) // rows)
        return 1
