"""The ranking of a comparison of sites."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from fogmap.maps.captions import capitalised, saying_if_simulated
from fogmap.maps.colours import DOUBTFUL
from fogmap.plot.style import (
    COLOURS,
    UNRELIABLE,
    Legend,
    legend_below,
    name_rows,
    panels,
    plain,
    styled,
)
from fogmap.sites.tables import both_ends

if TYPE_CHECKING:
    from fogmap.sites.comparison import SiteComparison


MOST_ROWS = 40


@styled
def site_ranking(comparison: "SiteComparison") -> Figure:
    """Each site's hours of fog with their interval. Of many sites, it shows both ends."""
    column = comparison.ranked_by
    sites = both_ends(comparison.ranking.dropna(subset=column), MOST_ROWS)
    figure, (ax,) = panels(1, 1, 0.28 * len(sites), 1.4)
    rows = np.arange(len(sites))
    key: Legend = {}
    if f"{column}_lower" in sites:
        bounds = sites[f"{column}_lower"], sites[f"{column}_upper"]
        key["80% interval"] = ax.hlines(rows, *bounds, color=COLOURS[0], alpha=0.35, lw=5)
    ax.plot(sites[column], rows, "o", color=COLOURS[0], clip_on=False)
    if "applicable" in sites and (unlike := (sites.applicable < 0.5).to_numpy()).any():
        (key[UNRELIABLE],) = ax.plot(
            sites[column][unlike], rows[unlike], "o", mfc="none", mec=DOUBTFUL, ms=11
        )
    name_rows(ax, (f"{site.rank}. {site.name}" for site in sites.itertuples()))
    ax.set_xlim(left=0)
    title = saying_if_simulated(capitalised(comparison.measure), comparison.about.get("source"))
    figure.suptitle(plain(title), wrap=True)
    if key:
        legend_below(figure, key)
    return figure
