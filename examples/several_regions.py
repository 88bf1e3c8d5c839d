"""Map several regions on one cluster. Run it again, and it continues where it stopped.

python several_regions.py fog.model 'era5/*.nc' north.tif south.tif
"""

import sys
from pathlib import Path

import fogmap
from fogmap import cluster


def main(model, reanalysis, *terrains, workers=2):
    model = fogmap.load_model(model)
    with cluster.connected(workers):
        for terrain in terrains:
            dem = fogmap.open_dem(terrain)
            west, south, east, north = dem.rio.transform_bounds(4326)
            # Kriging wants a margin around the map.
            ds = fogmap.open_reanalysis(
                reanalysis, bbox=(west - 1, south - 0.6, east + 1, north + 0.6)
            )
            outcome = fogmap.map_to(ds, f"{Path(terrain).stem}.zarr", model, dem)
            print(f"{terrain}: {outcome.computed} pieces computed, {outcome.reused} already done")


if __name__ == "__main__":
    main(*sys.argv[1:])
