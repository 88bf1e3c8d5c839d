"""Fog under several limits of visibility and by the hour, at held-out stations, and its cost."""

import time
import warnings

import numpy as np
import pandas as pd
import xarray as xr

import fogmap
from benchmarks import countries
from benchmarks.common import dutch
from benchmarks.places import french_cube

LIMITS = [200, 550, 1000, 5000]
COUNTS = {
    "fog days": (fogmap.fog_days, {}),
    "fog hours": (fogmap.fog_hours, {}),
    "hours at 06-09": (fogmap.fog_hours, {"hours": range(6, 10)}),
    "each hour": (fogmap.fog_hours, {"hours": "each"}),
}


def thirds(obs):
    for third in range(3):
        held_out = np.arange(obs.sizes["station"]) % 3 == third
        yield obs.isel(station=~held_out), obs.isel(station=held_out)


def side_by_side(count, options, ds, model, surface, unseen):
    name = count.__name__
    predicted = count(ds, model, surface, unseen, visibility=LIMITS, **options).compute()
    pairs = xr.Dataset(
        {
            "observed": count(unseen, visibility=LIMITS, **options)[name].reset_coords(drop=True),
            **{side: predicted[f"{name}_{side}"] for side in ("lower", "upper")},
            "predicted": predicted[name],
        }
    ).reset_coords(drop=True)
    return pairs.where((pairs.observed + pairs.predicted).notnull())


def netherlands(ds, obs, surface):
    found = {name: [] for name in COUNTS}
    for training, unseen in thirds(obs.sel(time=slice("2015", "2020"))):
        model = ds.fog.fit(training, dem=surface)
        for name, (count, options) in COUNTS.items():
            found[name].append(side_by_side(count, options, ds, model, surface, unseen))
    rows = {}
    for name, parts in found.items():
        pairs = xr.concat(parts, "station")
        others = set(pairs.dims) - {"visibility"}
        inside = (pairs.observed >= pairs.lower) & (pairs.observed <= pairs.upper)
        rows[f"{name}: total over observed"] = pairs.predicted.sum(others) / pairs.observed.sum(
            others
        )
        rows[f"{name}: within the interval"] = inside.sum(others) / pairs.observed.count(others)
    cycle = pairs.sum(others - {"hour"})
    for kind in ("predicted", "observed"):
        rows[f"peak hour, {kind}"] = cycle[kind].idxmax("hour")
        rows[f"foggiest over clearest hour, {kind}"] = cycle[kind].max("hour") / cycle[kind].min(
            "hour"
        )
    ratios = xr.concat(found["fog hours"], "station").sum(["year", "season"])
    off = abs(ratios.predicted / ratios.observed - 1)
    rows["fog hours: a station's median error"] = off.median("station")
    mean_of_others = (ratios.observed.sum("station") - ratios.observed) / (off.sizes["station"] - 1)
    off = abs(mean_of_others / ratios.observed - 1)
    rows["the same for the other stations' mean"] = off.median("station")
    print(pd.DataFrame({k: v.to_series() for k, v in rows.items()}).T.round(2), flush=True)
    return model


def france(ds, surface):
    """Reports come every third hour, so the hours are compared as shares of those reported."""
    obs, predicted, observed = countries.french_reports(), [], []
    for training, unseen in thirds(obs):
        model = ds.fog.fit(training, dem=surface)
        options = {"hours": range(0, 24, 3), "timezone": "UTC", "visibility": LIMITS}
        hours = ds.fog.fog_hours(model, surface, unseen, "year", **options).fog_hours
        predicted.append(hours.mean("year") / (8 * 365.25))
        by_limit = [fogmap.FogDefinition(limit)(unseen).mean("time") for limit in LIMITS]
        observed.append(xr.concat(by_limit, "visibility"))
    totals = [sum(each.sum("station").values for each in kind) for kind in (predicted, observed)]
    print("France, hours over observed:", (totals[0] / totals[1]).round(2), flush=True)


def cost(ds, model, surface):
    year, part = (
        ds.sel(time=slice("2019-11-29", "2020-12-02")),
        surface.rio.clip_box(5, 52, 6, 52.7),
    )

    def processor_time(count, **options):
        times = []
        for _ in range(2):
            start = time.process_time()
            count(year, model, part, **options).compute()
            times.append(time.process_time() - start)
        return min(times)

    for count in (fogmap.fog_days, fogmap.fog_hours):
        one, three = processor_time(count), processor_time(count, visibility=LIMITS[:3])
        print(f"{count.__name__}, three limits: {three / one:.2f} times")
    print(
        f"fog_hours, each hour: {processor_time(count, hours='each') / one:.2f} times", flush=True
    )


def main():
    if (inputs := dutch()) is None:
        return
    warnings.simplefilter("ignore", fogmap.FogmapWarning)
    ds, _, obs = inputs
    surface = countries.surface("netherlands")
    cost(ds, netherlands(ds, obs, surface), surface)
    if (french := french_cube()) is not None:
        france(french, countries.surface("france"))


if __name__ == "__main__":
    main()
