"""What a reader sees in a figure."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def titles(figure):
    return [ax.get_title() for ax in figure.axes if ax.get_label() != "<colorbar>"]


def key(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


def colour_at(ax, x, y):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    column, row = ax.transData.transform((x, y)).astype(int)
    return np.asarray(canvas.buffer_rgba())[::-1][row, column, :3] / 255


def names(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.texts if text.get_visible()]


def collisions(figure):
    """The pairs of texts that overlap, among those that are really drawn."""
    canvas, boxes = FigureCanvasAgg(figure), {}
    canvas.draw()
    for text in figure.findobj(Text):

        def record(renderer, text=text):
            if text.get_visible() and text.get_text():
                boxes[text] = text.get_window_extent(renderer)

        text.draw = record
    canvas.draw()
    assert boxes
    return [
        (a.get_text(), b.get_text())
        for a, b in combinations(boxes, 2)
        if boxes[a].overlaps(boxes[b])
    ]
