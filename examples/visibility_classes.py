"""Visibility classes an hour ahead: the review's LAT and ridge, and fogmap's default.

python visibility_classes.py METAR_FILE
"""

import sys

import fogmap


def main(reports):
    obs = fogmap.read_stations(reports)
    task = {"target": "visibility", "lead": 1}
    lat = obs.fog.fit(preset="paper", **task)
    print(lat, lat.coefficients, sep="\n")
    print("Ridge", obs.fog.evaluate(preset="paper", classifier="ridge", **task), sep="\n")
    print("Default", obs.fog.evaluate(test_share=0.25, **task), sep="\n")
    print(obs.fog.forecast(lat))


if __name__ == "__main__":
    main(*sys.argv[1:])
