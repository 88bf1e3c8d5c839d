"""Three candidate airfields, ranked by their hours under 550 m while they are open.

python examples/airfields.py DUTCH_DATA DUTCH_CUBE

DUTCH_DATA holds KNMI's stations, the terrain and the land cover. DUTCH_CUBE holds the hourly
weather. The results are airfields.xlsx and airfields.html.
"""

import sys
from pathlib import Path

import pandas as pd

import fogmap

AIRFIELDS = {
    "name": ["Lelystad", "Midden-Zeeland", "Drachten"],
    "longitude": [5.527, 3.731, 6.130],
    "latitude": [52.460, 51.512, 53.119],
}


def main(data, cube):
    data = Path(data)
    ds = fogmap.open_reanalysis([cube, data / "orography.nc"])
    obs = fogmap.read_stations(data / "stations", data / "stations.csv")
    surface = fogmap.open_surface(data / "dem.tif", data / "land_cover.tif")

    model = ds.fog.fit(obs, dem=surface)
    comparison = ds.fog.compare_sites(
        model, pd.DataFrame(AIRFIELDS), surface, visibility=[550, 200, 1000], hours=range(6, 23)
    )

    print(comparison)
    comparison.save("airfields.xlsx", overwrite=True)
    comparison.save("airfields.html", overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
