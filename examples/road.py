"""Dense fog in the morning rush, along the motorway from Amsterdam by Utrecht to Eindhoven.

python examples/road.py DUTCH_DATA DUTCH_CUBE

DUTCH_DATA holds KNMI's stations, the terrain and the land cover. DUTCH_CUBE holds the hourly
weather. The results are road.gpkg, its style road.qml, and road.png.
"""

import sys
from pathlib import Path

import geopandas
import shapely

import fogmap
from fogmap.write.table import write_table

# The A2, roughly. For a real job, give by_region your own file of roads.
TOWNS = {"Amsterdam": (4.90, 52.34), "Utrecht": (5.07, 52.08), "Eindhoven": (5.41, 51.45)}
A2 = [(4.90, 52.34), (4.98, 52.2), (5.07, 52.08), (5.2, 51.92), (5.33, 51.7), (5.41, 51.45)]


def main(data, cube):
    data = Path(data)
    ds = fogmap.open_reanalysis([cube, data / "orography.nc"])
    obs = fogmap.read_stations(data / "stations", data / "stations.csv")
    surface = fogmap.open_surface(data / "dem.tif", data / "land_cover.tif")
    road = geopandas.GeoDataFrame({"name": ["A2"]}, geometry=[shapely.LineString(A2)], crs=4326)
    points = shapely.points(list(TOWNS.values()))
    towns = geopandas.GeoDataFrame({"name": list(TOWNS)}, geometry=points, crs=4326)

    model = ds.fog.fit(obs, dem=surface)
    around = surface.rio.clip_box(4.4, 51.3, 5.9, 52.5)
    rush = ds.fog.fog_hours(model, around, hours=range(6, 10), visibility=200).compute()
    segments = rush.fog.by_region(road, segment_km=5)

    write_table(segments, "road.gpkg")
    fogmap.plot.route(rush, segments, overlays=towns).savefig("road.png", dpi=150)
    print(segments.nsmallest(3, "rank")[["rank", "from_km", "to_km", "longitude", "latitude"]])
    print(rush.attrs["skill"])


if __name__ == "__main__":
    main(*sys.argv[1:])
