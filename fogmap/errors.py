"""What fogmap raises and warns."""

import importlib
import warnings
from types import ModuleType


class FogmapError(Exception):
    """Base of every error that bad input causes."""


class InputError(FogmapError, ValueError):
    """A file, dataset or option cannot be used as it is."""


class TooLittleData(FogmapError, ValueError):
    """There are too few stations, years or cases for the job."""


class ModelError(FogmapError, ValueError):
    """A model cannot be loaded, or does not suit the weather it was given."""


class OutputError(FogmapError):
    """A result cannot be written where it was asked for."""


class FogmapWarning(UserWarning):
    """Something was left out or replaced, and the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, FogmapWarning, stacklevel=2)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FogmapError(
            f"This needs {module}, from fogmap's '{extra}' extra. Run: pip install {module}"
        ) from error
