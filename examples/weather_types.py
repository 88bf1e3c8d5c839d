"""Cloud, fog, rain or snow: the eleven classifiers of Wang (2021), now and three hours ahead.

python weather_types.py RP5_FILE Europe/Istanbul
"""

import sys

import fogmap


def main(reports, timezone=None, **options):
    obs = fogmap.read_stations(reports, timezone=timezone)
    for lead in (0, 3):
        print(f"{lead} hours ahead")
        print(obs.fog.compare(target="weather", preset="paper", lead=lead, **options))


if __name__ == "__main__":
    main(*sys.argv[1:])
