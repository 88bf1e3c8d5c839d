"""Fitted classifiers in fogmap's own forms, which take features as (feature, row)."""
