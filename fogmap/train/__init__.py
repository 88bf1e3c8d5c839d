"""Fitting and judging models: the path of prediction, evaluated at the stations."""
