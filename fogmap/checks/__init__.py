"""Stations, terrain and cube, each held against the others."""

from fogmap.checks.inputs import Checked, cross_check

__all__ = ["Checked", "cross_check"]
