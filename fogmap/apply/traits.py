"""A model needs the traits that it was trained with, at every place."""

from collections.abc import Sequence

import xarray as xr

from fogmap.errors import ModelError, warn
from fogmap.geo.points import as_places, at_the_same_site, some_names
from fogmap.geo.surface import Surface
from fogmap.geo.traits import is_built_in, is_of_land_cover, is_of_terrain, raster_of_class
from fogmap.model.model import Model
from fogmap.surface.dataset import with_traits


def surface_of_traits(
    model: Model, surface: Surface | None, points: xr.Dataset | None
) -> Surface | None:
    """Where the model's traits come from, for the cells of `surface` or for `points`.

    That is the surface itself, or with none, the terrain that the model remembers.
    """
    if model.place_model is None or not model.place_model.traits:
        return surface
    needed, known = model.place_model.traits, model.place_model.terrain
    if surface is None and points is not None:
        surface = known
    if surface is not None:
        surface = with_traits(surface, known)
        _refuse_lacking(needed, surface.trait_names)

    where = "the cube's own cells"
    if points is not None:
        places = as_places(points)
        # The model remembers the traits of its own stations.
        unknown = places.has_position & (at_the_same_site(places, model.place_model.sites) < 0)
        if surface is not None:
            unknown &= ~surface.describes(places)
        if not unknown.any():
            return surface
        where = some_names(points.station.values[unknown])
    elif surface is not None:
        return surface

    if surface is None:
        _refuse_lacking([trait for trait in needed if not is_of_terrain(trait)], ())
    warn(
        f"No terrain tells the traits of {where}, so they are taken to be those of a usual station "
        "and marked as not applicable. Pass a dem= that reaches them."
    )
    return surface


def _refuse_lacking(needed: Sequence[str], present: Sequence[str]) -> None:
    # A raster of classes need not have each of them everywhere.
    given = {raster_of_class(trait) or trait for trait in present}
    lacking = [n for n in dict.fromkeys(raster_of_class(t) or t for t in needed) if n not in given]
    if not lacking:
        return
    remedies = []
    if any(map(is_of_land_cover, lacking)):
        remedies.append("land_cover= (--land-cover)")
    if not all(map(is_built_in, lacking)):
        remedies.append("extra= (--extra)")
    raise ModelError(
        f"The model tells places by {', '.join(lacking)}, which the surface lacks. Make it with "
        f"open_surface{' and ' if remedies else ''}{' and '.join(remedies)}, as for training."
    )
