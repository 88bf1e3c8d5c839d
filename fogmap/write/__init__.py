"""Results as files: Zarr, GeoTIFF and their QGIS styles."""
