"""Points, lines and polygons, from a vector file or as they are given."""

from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from fogmap.errors import InputError

if TYPE_CHECKING:
    from geopandas import GeoDataFrame, GeoSeries

Vectors: TypeAlias = "GeoDataFrame | GeoSeries | str | PathLike"


def read_vectors(source: Vectors, what: str) -> "GeoDataFrame":
    """With a CRS. Messages call them `what`, such as "regions"."""
    import geopandas  # It is slow to import, and most jobs have no use for it.

    if isinstance(source, str | PathLike):
        try:
            source = geopandas.read_file(source)
        except (OSError, RuntimeError, ValueError) as error:  # GDAL's are RuntimeErrors.
            raise InputError(f"{source} cannot be read as {what}: {error}") from error
    if isinstance(source, geopandas.GeoSeries):
        source = geopandas.GeoDataFrame(geometry=source)
    if not isinstance(source, geopandas.GeoDataFrame) or source.active_geometry_name is None:
        raise InputError(f"The {what} must be a GeoDataFrame, or a vector file such as a .gpkg.")
    if source.crs is None:
        raise InputError(f"The {what} have no CRS. Give them one with set_crs.")
    return source
