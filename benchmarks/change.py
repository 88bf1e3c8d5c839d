"""Whether trends' intervals hold, how often breaks are found or imagined, and how fast both are.

Name some of the parts to run only those: python -m benchmarks.change coverage speed
"""

import sys
import warnings

import numpy as np
import xarray as xr

import fogmap
from benchmarks import countries
from benchmarks.common import real_data, seconds
from fogmap.simulate.records import persistent_noise, simulated_counts

CELLS = 4000
LENGTHS = (10, 20, 30, 50, 70)
STATIONS = 30
NETWORKS = 20


def trend_of(counts):
    """From (cell, year)."""
    years = np.arange(counts.shape[1]) + 1950
    return xr.Dataset({"fog_days": (("x", "year"), counts)}, {"year": years}).fog.trend()


def coverage():
    rng = np.random.default_rng(1)
    print(f"Simulated records of {LENGTHS} years: the share of true slopes in the 95% interval")

    def show(label, first, last, draw):
        held = []
        for years in LENGTHS:
            found = trend_of(draw(np.linspace(first, last, years), (CELLS, years)))
            true = 10 * (last - first) / (years - 1)
            held.append(((found.slope_lower <= true) & (true <= found.slope_upper)).values.mean())
        print(f"  {label:<26}", *(f"{share:.1%}" for share in held))

    for memory in (0, 0.3, 0.5, 0.7):

        def draw(mean, shape, memory=memory):
            return mean + 5 * persistent_noise(rng, shape, memory)

        show(f"AR(1) of {memory}", 40, 30, draw)
    for first, last in ((20, 10), (2, 1), (0.6, 0.3), (0.2, 0.2)):
        show(f"Poisson from {first} to {last}", first, last, rng.poisson)

    print("Pure noise: the share of cells with p under 0.05, and the share that is significant")
    for memory in (0, 0.5, 0.7):
        found = [trend_of(30 + 5 * persistent_noise(rng, (CELLS, n), memory)) for n in LENGTHS]
        shares = [((f.p_value < 0.05).values.mean(), f.significant.values.mean()) for f in found]
        print(f"  AR(1) of {memory:<4}", *(f"{p:.1%}/{passed:.1%}" for p, passed in shares))


def breaks_in(years, factor=1.0, memory=0.0):
    """A table for each of many simulated networks, with stations and years counted from 0."""
    for seed in range(100, 100 + NETWORKS):
        counts = simulated_counts(STATIONS, years, factor=factor, memory=memory, seed=seed)
        counts = counts.assign_coords(station=np.arange(STATIONS))
        table = counts.fog.breaks()
        yield table.assign(year=table.year - int(counts.year[0]))


def false_alarms():
    print("Simulated networks with no jump, of 10, 30 and 60 years: the share of stations with one")
    is_a_city = np.arange(STATIONS)[:, None] < STATIONS // 5
    cases = {
        "steady": lambda time: (1.0, 0.0),
        "all fall by half": lambda time: (0.5**time, 0.0),
        "a fifth fall by two thirds": lambda time: (np.where(is_a_city, (1 / 3) ** time, 1), 0.0),
        "own noise AR(1) of 0.5": lambda time: (1.0, 0.5),
    }
    for label, case in cases.items():
        shares = [
            np.mean([t.station.nunique() for t in breaks_in(n, *case(np.linspace(0, 1, n)))])
            / STATIONS
            for n in (10, 30, 60)
        ]
        print(f"  {label:<28}", *(f"{share:.1%}" for share in shares), flush=True)


def detection():
    print("A third of the stations jump at once: the share found within a year, their median")
    print("ratio, and the share of the other stations that are said to jump")
    jumping = STATIONS // 3
    for years, at in ((10, 5), (30, 15), (60, 52)):
        for ratio in (1.5, 2, 3, 0.5):
            factor = np.ones((STATIONS, years))
            factor[:jumping, at:] = ratio
            tables = list(breaks_in(years, factor))
            hits = [t.ratio[(t.station < jumping) & (abs(t.year - at) <= 1)] for t in tables]
            hits = np.concatenate(hits)
            others = np.mean([t.station[t.station >= jumping].nunique() for t in tables])
            print(
                f"  x{ratio:<3} after {at} of {years} years: {len(hits) / jumping / NETWORKS:.0%}, "
                f"{np.median(hits):.2f}, {others / (STATIONS - jumping):.1%}",
                flush=True,
            )


def false_trends():
    print("A third of the stations jump halfway through 30 steady years: the share of those with")
    print("a significant trend, as counted and without jumps")
    jumping = STATIONS // 3
    for ratio in (1.5, 2, 3):
        factor = np.ones((STATIONS, 30))
        factor[:jumping, 15:] = ratio
        networks = [simulated_counts(STATIONS, 30, factor=factor, seed=s) for s in range(NETWORKS)]
        shares = []
        for skipped in (["breaks"], []):
            with fogmap.skip_checks(*skipped):
                trends = [counts.fog.trend(by="year") for counts in networks]
            shares.append(np.mean([each.significant[:jumping] for each in trends]))
        print(f"  x{ratio:<3}", *(f"{share:.1%}" for share in shares), flush=True)


def injected():
    if not real_data():
        return
    print("One real ten-year record at a time is multiplied from its sixth year on: those found")
    dutch = countries.dutch_reports().fog.fog_days(by="month")
    for country, counts in (("The Netherlands", dutch), ("Korea", countries.korean_counts())):
        year = int(counts.year[5])
        whole = counts.station.values[counts.fog_days.count(["year", "month"]) >= 114]
        for ratio in (2, 3):
            found = 0
            for station in whole:
                factor = xr.where((counts.station == station) & (counts.year >= year), ratio, 1)
                table = counts.assign(fog_days=counts.fog_days * factor).fog.breaks()
                found += ((table.station == station) & (abs(table.year - year) <= 1)).any()
            print(f"  {country}, x{ratio}: {found} of {len(whole)}", flush=True)
        print(f"  As they are, they have {len(counts.fog.breaks())} jumps.")


def speed():
    counts = np.random.default_rng(0).gamma(5, 3, (1_000_000, 60)).astype("f4")
    taken = seconds(lambda: trend_of(counts))
    print(f"The trend of a million simulated cells by 60 years: {taken:.0f} s")


def france():
    if not real_data():
        return
    counts = countries.french_counts("1950_2023.csv.gz")
    taken = seconds(counts.fog.breaks)
    print(f"The breaks of {counts.sizes['station']:,} French stations: {taken:.0f} s")
    table = counts.fog.breaks()
    print(f"  {len(table)} jumps at {table.station.nunique()} stations")
    for first, last, least in ((1960, 2009, 40), (1960, 2023, 45), (1995, 2023, 24)):
        for label, skipped in (("as counted", ["breaks"]), ("without jumps", [])):
            with fogmap.skip_checks(*skipped):
                slope = counts.fog.trend(slice(first, last), "year", min_years=least).slope
            print(
                f"  {first}-{last} {label}: the median of {int(slope.count())} stations is "
                f"{float(slope.median()):+.1f} days a decade"
            )


def subsets():
    if not real_data():
        return
    print("French records of 40 whole years or more, searched by themselves and in random halves:")
    print("the share of slopes of 1960-2023 over 3 and 6 days a decade from the whole network's")
    counts = countries.french_counts("1950_2023.csv.gz")
    long = counts.isel(station=(counts.fog_days.count("month") == 12).sum("year") >= 40)

    def slopes(network):
        return network.fog.trend((1960, 2023), "year", min_years=30).slope.to_pandas().dropna()

    of_all = slopes(counts)
    rng = np.random.default_rng(0)
    halves = [long.isel(station=rng.random(long.sizes["station"]) < 0.5) for _ in range(10)]
    for label, networks in (("by themselves", [long]), ("in halves", halves)):
        apart = np.concatenate([abs(slopes(each) - of_all).dropna() for each in networks])
        print(f"  {label}: {np.mean(apart > 3):.1%}, {np.mean(apart > 6):.1%} of {len(apart)}")


PARTS = (coverage, false_alarms, detection, false_trends, injected, speed, france, subsets)


def main():
    warnings.simplefilter("ignore", fogmap.FogmapWarning)
    for part in PARTS:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()


if __name__ == "__main__":
    main()
