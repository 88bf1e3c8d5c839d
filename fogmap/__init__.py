"""Fog-day maps and visibility forecasts for xarray."""
