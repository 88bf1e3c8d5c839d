"""How near the tree kernel comes to what memory and vector width allow."""

import numpy as np

from benchmarks.common import seconds
from benchmarks.speed import REGION, grid_rows


def open_splits(forest, tile):
    """The splits on which the cells of one tile (feature, cell) differ in range."""
    ends = np.stack([tile, -tile], axis=1).reshape(-1, tile.shape[1])
    low, high, count, todo = ends.min(axis=1), ends.max(axis=1), 0, forest.roots
    while len(nodes := forest.nodes[todo][forest.nodes["test"][todo] >= 0]):
        yes, no = low[nodes["test"]] <= nodes["threshold"], high[nodes["test"]] > nodes["threshold"]
        count, todo = count + (yes & no).sum(), np.append(nodes["yes"][yes], nodes["no"][no])
    return count


def main():
    model = REGION.cube.fog.fit(REGION.stations, dem=REGION.dem)
    trees = model.predictors[0].members[0].classifier
    rows = grid_rows(REGION.cube, REGION.dem[:96, 64:160], model, model.features)
    count = sum(x.shape[1] for x in rows) / 1e9
    kernel = seconds(lambda: [trees.probability(x) for x in rows], 3) / count
    reading = seconds(lambda: [x.max() for x in rows], 3) / count
    tiles = [x[:, start : start + 256] for x in rows for start in range(0, x.shape[1], 7 * 256)]
    splits = np.mean([open_splits(trees.forests[0], tile) for tile in tiles])
    print(f"The kernel takes {kernel:.0f} ns a row; reading the features once takes {reading:.0f}.")
    print(f"{splits:.0f} splits stay open: {splits / 8:.0f} selects a row, eight cells at a time.")


if __name__ == "__main__":
    main()
