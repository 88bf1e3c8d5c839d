"""How fogmap knows a page or a style for its own, unchanged since it was written.

The file ends in a comment with a digest of its content and of its subject, the map that it
describes. Editing the file breaks the seal, and so does asking about another map.
"""

from hashlib import sha256
from os import PathLike

import fsspec

from fogmap.atomic import put
from fogmap.errors import warn

OPENING = b"<!-- fogmap seal "


def sealed(content: bytes, subject: str) -> bytes:
    """HTML or XML, with its seal as a last line."""
    digest = sha256(ascii(subject).encode() + content).hexdigest()
    return content + OPENING + digest.encode() + b" -->\n"


def is_sealed(path: str | PathLike, subject: str) -> bool:
    """Whether the file is just as fogmap wrote it for this subject."""
    whole = _read(path)
    content = whole.rpartition(OPENING)[0]
    return whole == sealed(content, subject)


def has_seal(path: str | PathLike) -> bool:
    """Whether the file began as fogmap's, for any subject."""
    return OPENING in _read(path)


def write_style(path: str, text: str, subject: str, overwrite: bool) -> None:
    """Write a QGIS layer or style file. One that the user made or restyled needs `overwrite`."""
    filesystem, name = fsspec.url_to_fs(path)
    filesystem.invalidate_cache()
    if overwrite or not filesystem.exists(name) or is_sealed(path, subject):
        put(path, sealed(text.encode(), subject))
    else:
        warn(f"{path} differs from fogmap's own, and is kept. Delete it to get a new one.")


def _read(path: str | PathLike) -> bytes:
    filesystem, name = fsspec.url_to_fs(str(path))
    return filesystem.cat_file(name) if filesystem.isfile(name) else b""
