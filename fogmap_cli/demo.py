"""The whole job on simulated data."""

from pathlib import Path
from typing import Annotated

import typer

from fogmap_cli.options import Overwrite, option, refuse
from fogmap_cli.output import save_report


def demo(
    out: Annotated[Path, option("The folder to fill (demo).")] = Path("demo"),
    overwrite: Overwrite = False,
) -> None:
    """Simulate a hilly coast, train on its stations and map its fog. Needs no download."""
    import fogmap
    from fogmap.simulate import SOURCE, Simulation
    from fogmap.write.destination import Destination

    # An earlier demo is simply run again, but a real map or model under these names is kept.
    old = Destination(out / "fog.zarr").finished()
    foreign = (old and SOURCE not in old.get("source", "")) or (
        not (out / "simulated").exists()
        and any((out / name).exists() for name in ("fog.model", "report.html"))
    )
    if foreign and not overwrite:
        raise refuse(f"{out} holds results that are not the demo's. Choose another --out.")

    typer.echo("All data in this demo are simulated. They describe no real place.")
    files = Simulation().write(out / "simulated")
    ds = fogmap.open_reanalysis(files / "weather")
    dem = fogmap.open_dem(files / "dem.tif")
    obs = fogmap.read_stations(files / "stations.csv", locations=files / "locations.csv")
    obs.attrs["source"] = SOURCE

    model = ds.fog.fit(obs, dem=dem)
    model.save(out / "fog.model")
    typer.echo(model)
    ds.fog.fog_days(model, dem=dem, stations=obs).fog.to_zarr(out / "fog.zarr", overwrite=True)
    typer.echo(f"Wrote {out / 'fog.zarr'}. To see it in QGIS, drag in {out / 'fog.qlr'}.")
    save_report(
        out / "report.html",
        maps=fogmap.open_maps(out / "fog.zarr"),
        model=model,
        obs=obs,
        weather=ds,
        dem=dem,
    )
