"""French fog since 1960, from the monthly counts of Météo-France's stations.

python french_trend.py DATA_FOLDER

The folder holds france/, with the counts, terrain and land cover. It defaults to FOGMAP_DATA.
"""

import os
import sys
from pathlib import Path

import fogmap
from fogmap.change.tables import station_table
from fogmap.write.table import write_table


def main(folder=None):
    france = Path(folder or os.environ["FOGMAP_DATA"]) / "france"
    counts = fogmap.read_counts(france / "fog_days_1950_2023.csv.gz")

    # All stations help to find the jumps, but only the long records get a trend.
    trend = counts.fog.trend(years=(1960, 2023), by="year", min_years=45)
    trend = trend.dropna("station", subset=["slope"])
    surface = fogmap.open_surface(france / "dem.tif", france / "land_cover.tif")
    trend.fog.plot(dem=surface).savefig("french_trend.png")

    table = station_table(trend).set_index("station").sort_values("slope")
    write_table(table, "french_trend.csv")
    changed = table.slope[table.significant == 1]
    print(f"At {len(table)} stations, the median is {table.slope.median():+.1f} fog days a decade.")
    print(f"Fog falls significantly at {sum(changed < 0)}, and rises at {sum(changed > 0)}.")
    print(f"{sum(table.breaks > 0)} of the records jump, and their jumps are left out.")
    return table


if __name__ == "__main__":
    main(*sys.argv[1:])
