"""The hours after each station's last report."""

import pandas as pd
import xarray as xr

from fogmap.downscale.sites import is_cube
from fogmap.downscale.source import HOUR, as_weather
from fogmap.errors import InputError, ModelError, warn
from fogmap.model.adopt import adopt
from fogmap.model.model import Model, Source
from fogmap.model.predict import predict


def forecast(obs: xr.Dataset, model: Model) -> pd.DataFrame:
    """A row for each station and lead: when it was issued, when it is valid, the predicted class
    and the probability of every class. Times are UTC. Give it a day of reports or more.
    """
    obs = as_weather(obs)
    if is_cube(obs):
        raise InputError("forecast takes stations' reports. On a cube, use predict.")
    model, chosen = adopt(model, obs)
    if not all(model.leads):
        raise ModelError("The model does not look ahead. Train one with a lead.")
    if model.source and not model.source.is_like(Source.of(obs)):
        raise ModelError(
            f"The model was fitted on {model.source}. To forecast from reports, train on reports."
        )

    rows, reported = [], obs[chosen.variables].to_dataarray().notnull().any("variable")
    for station in obs.station.values:
        hours = obs.time.values[reported.sel(station=station).values]
        if not len(hours):
            warn(f"{station} reports none of the weather that the model needs.")
            continue
        recent = obs.sel(station=[station], time=slice(hours[-1] - chosen.before * HOUR, hours[-1]))
        predicted = predict(recent, model).isel(station=0).compute()
        for lead in model.leads:
            valid = hours[-1] + lead * HOUR
            hour = predicted.sel(
                {"time": valid} | ({"lead": lead} if "lead" in predicted.dims else {})
            )
            if model.target.is_fog:
                index, fog = hour.is_fog.item(), hour.fog_probability.item()
                probabilities = [1 - fog, fog]
            else:
                index, probabilities = hour.predicted_class.item(), hour.class_probability.values
            name = None if pd.isna(index) else model.target.categories[int(index)]
            rows.append([str(station), hours[-1], valid, lead, name, *map(float, probabilities)])
        if name is None:
            warn(f"The last report of {station} lacks weather that the model cannot do without.")
    columns = ["station", "issued", "time", "lead", "predicted", *model.target.categories]
    return pd.DataFrame(rows, columns=columns)
