"""The default against the mapping paper's recipe, on the Dutch station analysis.

By thirds of the stations, training on 2015-18 and scoring 2019-20.
"""

from benchmarks.common import dutch, seconds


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
    print(f"A default fit, 18 stations and 6 years: {seconds(lambda: ds.fog.fit(obs, dem)):.0f} s")


if __name__ == "__main__":
    main()
