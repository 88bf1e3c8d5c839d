"""France: what the place model costs, and the README's picture.

Give a folder to keep the picture in.
"""

import resource
import sys
import time
import warnings
from pathlib import Path

import numpy as np

import fogmap
from benchmarks import countries
from benchmarks.common import real_data, seconds
from benchmarks.places import french_cube

MAINLAND = (-5.0, 42.3, 8.3, 51.2)
YEAR = slice("2018-11-29", "2019-12-02")


def simulated_counts(surface, stations):
    """Drawn by chance about the interpolation of the real ones, at random cells."""
    random = np.random.default_rng(0)
    cells = surface.elevation.rio.clip_box(*MAINLAND).stack(cell=("y", "x")).dropna("cell")
    cells = cells[random.choice(len(cells), stations, replace=False)]
    columns = {"longitude": cells.x, "latitude": cells.y, "elevation": cells}
    points = (
        cells.coords.to_dataset()
        .drop_vars(cells.coords)
        .assign_coords(
            station=np.arange(stations), **{k: ("station", v.values) for k, v in columns.items()}
        )
    )
    usual = countries.french_counts().fog.interpolate(surface, points, "month").fog_days.compute()
    rate = usual / 31 * random.lognormal(0, 0.25, stations)
    return usual.copy(data=random.binomial(28, rate.clip(0, 1))).to_dataset()


def many_counts(ds, obs, surface):
    """This comes first, so that the process's peak memory is its own."""
    counts = simulated_counts(surface, 2000)
    models = []
    took = seconds(lambda: models.append(ds.fog.fit(obs, dem=surface, counts=counts)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"fit with 2,000 simulated count stations: {took:.0f} s, {peak:.2f} GB", flush=True)
    return models[0]


def cost_of_a_map(ds, surface, models):
    """In processor time, on the Massif Central, against the same weather model alone."""
    part = surface.rio.clip_box(2.0, 44.0, 4.0, 45.5)
    year = ds.sel(time=YEAR)

    def processor_time(model):
        start = time.process_time()
        year.fog.fog_days(model, part).compute()
        return time.process_time() - start

    for name, model in models.items():
        pair = model, model.without_place_model()
        times = np.min([[processor_time(each) for each in pair] for _ in range(2)], axis=0)
        print(f"A year's map with {name} takes {times[0] / times[1]:.2f} times as long", flush=True)


def picture(ds, obs, counts, model, folder):
    files = real_data() / "france/dem.tif", real_data() / "france/land_cover.tif"
    mainland = fogmap.open_surface(*files, bbox=MAINLAND)
    maps = ds.sel(time=YEAR).fog.fog_days(model, mainland, stations=obs, counts=counts).compute()
    unfamiliar = float((maps.applicable == 0).any("season").sum() / maps.fog_days[0, 0].count())
    print(f"{unfamiliar:.0%} of the map is not applicable")
    # Météo-France writes "29-BREST-GUIPAVAS", with the number of the département first.
    names = {
        station: name.partition("-")[2].replace("_", " ").title()
        for station, name in counts.name.to_series().items()
    }
    figure = maps.fog.plot(counts, periods="annual", names=names)
    figure.savefig(Path(folder, "france.png"), dpi=130, bbox_inches="tight")


def main(keep=None):
    if not real_data() or (ds := french_cube()) is None:
        return
    warnings.simplefilter("ignore", fogmap.FogmapWarning)
    obs, counts = countries.french_reports(), countries.french_counts()
    surface = countries.surface("france")
    of_many = many_counts(ds, obs, surface)
    model = ds.fog.fit(obs, dem=surface, counts=counts)
    cost_of_a_map(ds, surface, {"the real stations": model, "2,000 more": of_many})
    took = seconds(lambda: counts.fog.interpolate(surface).compute())
    print(f"interpolate, four years on {int(surface.elevation.count()):,} cells: {took:.0f} s")
    if keep:
        picture(ds, obs, counts, model, keep)


if __name__ == "__main__":
    main(*sys.argv[1:])
