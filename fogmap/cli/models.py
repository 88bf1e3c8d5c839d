"""Commands that train, judge and apply models at stations."""

from pathlib import Path
from typing import Annotated, get_type_hints

import pandas as pd
import typer

import fogmap
from fogmap.cli.options import (
    Inputs,
    Overwrite,
    Report,
    StationFiles,
    Training,
    numbers,
    option,
    require,
    without_none,
    words,
)
from fogmap.cli.output import Results
from fogmap.errors import InputError

Tables = Annotated[Path | None, option("A folder for the tables, as CSV.")]
TestShare = Annotated[float | None, option("Hold out this last share of the record.")]


def train(
    out: Annotated[str, option("The model file to write.")],
    inputs: Inputs,
    training: Training,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model, and show its cross-validated skill."""
    results = Results(inputs.paths(), overwrite, file=out, report=report)
    results.check()
    weather, obs, dem = inputs.for_training(training)
    model = weather.fog.fit(obs, dem=dem, counts=inputs.counted(), **training.arguments())
    model.save(out)
    typer.echo(f"{model}\nWrote {out}")
    results.save_report(model=model, obs=obs, weather=weather, dem=dem)


def calibrate(
    model: Annotated[str, option("The model file whose classifier is kept.")],
    out: Annotated[str, option("The new model file to write.")],
    inputs: Inputs,
    years: Annotated[str | None, option("Use only these years, such as 2015-2018.")] = None,
    seasons: Annotated[str | None, option("Use only these seasons, such as SON,DJF.")] = None,
    only_stations: Annotated[str | None, option("Use only these station ids, with commas.")] = None,
    day_offset: Annotated[
        float | None, option("Hours from UTC to the clock that cuts days.")
    ] = None,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model's corrections anew, to other stations or another reanalysis."""
    results = Results([model, *inputs.paths()], overwrite, file=out, report=report)
    results.check()
    trained = fogmap.load_model(model)
    selection = Training(
        years=years, seasons=seasons, only_stations=only_stations, day_offset=day_offset
    )
    weather, obs, dem = inputs.for_training(selection)
    new = weather.fog.calibrate(trained, obs, dem, counts=inputs.counted(), **selection.arguments())
    new.save(out)
    typer.echo(f"{new}\nWrote {out}")
    results.save_report(model=new, obs=obs, weather=weather, dem=dem)


def evaluate(
    inputs: Inputs,
    training: Training,
    model: Annotated[str | None, option("Score this trained model, and not a recipe.")] = None,
    test_years: Annotated[str | None, option("Hold out these years, such as 2019-2020.")] = None,
    test_share: TestShare = None,
    train_on: Annotated[
        str | None, option("Train on mountain, coastal or inland stations only.")
    ] = None,
    coastline: Annotated[str | None, option("A vector file, to tell coastal stations by.")] = None,
    out: Tables = None,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a recipe or a model at held-out stations and years."""
    if test_years is not None and test_share is not None:
        raise InputError("--test-years and --test-share each say what is held out. Give only one.")
    if model and train_on:
        raise InputError(
            "--train-on does nothing with --model, which is trained already. Drop one."
        )
    require("--train-on, --out or --report", train_on or out or report, coastline=coastline)
    paths = [model, coastline, *inputs.paths()]
    results = Results(paths, overwrite, table_folder=out, report=report)
    results.check(_table_fields(fogmap.Skill))
    weather, obs, dem = inputs.for_training(training)
    options = without_none(
        model=model and fogmap.load_model(model),
        counts=inputs.counted(),
        test_years=numbers(test_years),
        test_share=test_share,
        train_on=words(train_on),
        groups=coastline and obs.fog.groups(coastline),
    )
    skill = weather.fog.evaluate(obs, dem=dem, **options, **training.arguments())
    typer.echo(skill)
    results.save_tables(skill.tables)
    results.save_report(skill=skill, obs=obs)


def compare(
    inputs: Inputs,
    training: Training,
    seeds: Annotated[int | None, option("Runs of each classifier (3).")] = None,
    max_rows: Annotated[int | None, option("Hours to train each on (5000).")] = None,
    test_share: TestShare = None,
    out: Tables = None,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank the classifiers in --classifier, or the target's usual ones."""
    if inputs.counts or inputs.land_cover or inputs.extra:
        raise InputError(
            "compare ranks classifiers alone: drop --counts, --land-cover and --extra."
        )
    results = Results(inputs.paths(), overwrite, table_folder=out, report=report)
    results.check(["ranking", "runs", "confusion"])
    weather, obs, dem = inputs.for_training(training)
    options = training.arguments() | without_none(
        seeds=seeds, max_rows=max_rows, test_share=test_share
    )
    result = weather.fog.compare(obs, dem, options.pop("classifier", None), **options)
    typer.echo(result)
    ranking = result.ranking.reset_index()
    results.save_tables({"ranking": ranking, "runs": result.runs, "confusion": result.confusion})
    results.save_report(comparison=result, obs=obs)


def _table_fields(result: type) -> list[str]:
    """The names of the tables that a result of this class holds."""
    return [name for name, kind in get_type_hints(result).items() if kind is pd.DataFrame]


def forecast(
    model: Annotated[str, option("A model trained on reports, with --lead.")],
    files: StationFiles,
    clock: Annotated[
        str | None, option("The zone of local_time. Default: each station's own.")
    ] = None,
    json: Annotated[bool, option("Print JSON, and not a table.", "--json")] = False,
) -> None:
    """Class probabilities for the hours after each station's last report, with their skill."""
    obs, trained = files.obs(), fogmap.load_model(model)
    table = obs.fog.forecast(trained, timezone=clock)
    if json:
        times = {name: table[name].dt.tz_localize("UTC") for name in ("issued", "time")}
        times["local_time"] = table.local_time.map(pd.Timestamp.isoformat)
        text = table.assign(**times).to_json(
            orient="records", date_format="iso", date_unit="s", indent=1
        )
        typer.echo(text)
        return
    table["local_time"] = table.local_time.map(lambda time: f"{time:%a %H:%M %Z}")
    table = table.rename(columns={"time": "time (UTC)"})
    typer.echo(table.to_string(index=False, float_format="%.3f"))
    if trained.skill:
        typer.echo(trained.skill.useful_leads)
