"""The default against the mapping paper's recipe, on the Dutch station analysis.

By thirds of the stations, scoring the seasons of 2019-20 and training on the rest.
"""

from benchmarks.common import dutch, seconds


def paper_threshold(ds, dem, obs, classifier):
    """Counted over observed fog days in two autumns, where the model was trained and elsewhere."""
    autumns = {"season": "SON", "year": [2018, 2019]}
    recipe = {"preset": "paper", "classifier": classifier, "seasons": "SON", "years": [2018, 2019]}
    observed = obs.fog.fog_days().fog_days.sel(autumns).mean().item()

    def counted(trained_on, at):
        model = ds.fog.fit(trained_on, dem=dem, **recipe)
        return ds.fog.fog_days(model, at=at).fog_days.sel(autumns).mean().values / observed

    thirds = [obs.isel(station=slice(k, None, 3)) for k in range(3)]
    elsewhere = sum(counted(obs.drop_sel(station=each.station), each) for each in thirds) / 3
    both = 1 + ds.fog.evaluate(obs, dem=dem, **recipe).value("bias", "season") / observed
    print(
        f"The paper's {classifier}, counted over observed: {counted(obs, obs):.2f} in training, "
        f"{elsewhere:.2f} at held-out stations, {both:.2f} at held-out stations and years"
    )


def main():
    if not (inputs := dutch()):
        return
    ds, dem, obs = inputs
    recipes = {"default": {}, "paper": {"preset": "paper", "classifier": "lightgbm"}}
    skill = {}
    for name, options in recipes.items():
        skill[name] = ds.fog.evaluate(obs, dem=dem, test_years=[2019, 2020], **options)
        print(f"{name}\n{skill[name].summary().round(3).to_string(na_rep='')}")
    for scale in ("hour", "day"):
        ratio = skill["default"].value("f1", scale) / skill["paper"].value("f1", scale)
        print(f"F1 by {scale}, default over paper: {ratio:.2f}")
    for method in ("model", "blended"):
        held, bias = (skill["default"].value(s, "season", method) for s in ("coverage", "bias"))
        print(f"{method}: the 80% interval holds {held:.0%}; the bias is {bias:+.1f} days")
    for classifier in ("lightgbm", "random_forest"):
        paper_threshold(ds, dem, obs, classifier)
    print(f"A default fit, 18 stations and 6 years: {seconds(lambda: ds.fog.fit(obs, dem)):.0f} s")


if __name__ == "__main__":
    main()
