"""The experiments of Kim et al. (2023), from your own KMA and ERA5-Land files.

    python mapping_paper.py 'era5/*.nc' 'kma/*.csv' META.csv dem.tif 2022 [lightgbm]

The year is the one held out. The five classifiers take a long time; name one to try it first.
Unlike the paper's, the thresholds here are set without the year that they are scored on.
"""

import sys

import fogmap
from fogmap import plot


def main(reanalysis, stations, locations, terrain, test_year, classifier="ensemble"):
    ds, dem = fogmap.open_reanalysis(reanalysis), fogmap.open_dem(terrain, resolution=0.025)
    obs, test_year = fogmap.read_stations(stations, locations=locations), int(test_year)
    groups = obs.fog.groups(ds)
    lowland = sorted(set(groups.values()) - {"mountain", "unknown"})
    paper = {"preset": "paper", "classifier": classifier}

    # Figures 6 to 8: how well a model of one type of station does at the others.
    for figure, weather, kinds, season in (
        (6, obs, "mountain", "SON"),
        (7, obs, lowland, "MAM"),
        (8, ds, "mountain", "SON"),
    ):
        skill = weather.fog.evaluate(
            obs, train_on=kinds, groups=groups, seasons=season, test_years=test_year, **paper
        )
        plot.skill_by_station(skill).savefig(f"figure_{figure}.png")

    # Figures 9 to 11: autumn fog days, with and without the corrected thresholds.
    earlier = obs.sel(time=slice(None, str(test_year - 1)))
    model = ds.fog.fit(earlier, dem=dem, seasons="SON", **paper)
    print(
        model,
        model.importance.pivot(index="feature", columns="member", values="importance"),
        sep="\n",
    )
    skill = ds.fog.evaluate(obs, dem=dem, model=model, years=test_year)
    plot.observed_against_predicted(skill).savefig("figure_9.png")
    year = ds.sel(time=str(test_year))
    for figure, correction in ((10, "threshold"), (11, "none")):
        maps = year.fog.fog_days(model, dem=dem, correction=correction, members=True).compute()
        maps.fog.plot(periods=["SON"]).savefig(f"figure_{figure}.png")
        maps.fog.to_zarr(f"figure_{figure}.zarr")


if __name__ == "__main__":
    main(*sys.argv[1:])
