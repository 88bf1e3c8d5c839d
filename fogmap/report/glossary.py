"""What the methods and scores in a table of skill mean."""

import pandas as pd

from fogmap.report.blocks import Facts

HOW_TO_READ_A_VERDICT = (
    "RMSE is the typical size of an error. It is measured where the method has not seen the "
    "answer, and stands beside that of the best method that needs no model."
)
MEANINGS = {
    "model": "The model, with its corrections.",
    "baseline": "No model: how often the stations have fog in that season and at that hour.",
    "persistence": "A forecast from the last report alone.",
    "uncorrected": "The classifier without its corrections.",
    "blended": "The model, with what the other stations counted in the same season blended in.",
    "stations alone": "Those stations' counts, interpolated by distance and height.",
    "interpolated": "Those counts, interpolated with the terrain and land cover.",
    "hour f1": "How well the hours called foggy match the foggy ones, from 0 to a perfect 1.",
    "hour brier": "The mean squared error of the hourly probabilities. Lower is better.",
    "day f1": "How well the days called foggy match the foggy ones, from 0 to a perfect 1.",
    "season rmse": "The typical error of one season's count at one station, in fog days.",
    "season r": "The correlation of those counts with the observed ones. 1 is perfect.",
    "place rmse": "The typical error of a station's usual fog days a year: where it is foggy.",
    "anomaly rmse": "The typical error of a season's departure from the usual: when it is foggy.",
    "hour ccr": "The share of hours in the right class. Clear hours make it look high.",
    "hour ms": "The share of hours found in the class that is found least. 1 is perfect.",
    "hour ba": "The share of each class's hours that are found, as a mean over the classes.",
    "hour qwk": "Agreement beyond chance, in which a far miss costs more. 1 is perfect.",
    "hour amae": "How many classes a prediction is off, as a mean over the classes. 0 is perfect.",
    "hour mmae": "The same for the worst class.",
    "hour rps": "The error of the probabilities of ordered classes. Lower is better.",
    "hour macro_f1": "How well each class is matched, on average, from 0 to a perfect 1.",
}


def explained(summary: pd.DataFrame) -> Facts:
    """For the rows and columns of `Skill.summary`."""
    names = [*summary.index.get_level_values("method"), *summary.columns]
    return Facts({name.replace("_", " "): MEANINGS[name] for name in names if name in MEANINGS})
