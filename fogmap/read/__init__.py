"""From the files that users have to xarray objects with one set of names and units."""
