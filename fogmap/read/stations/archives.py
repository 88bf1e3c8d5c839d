"""From a downloaded file to the texts inside it: ZIP and gzip members, and Excel sheets."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator

import fsspec
import pandas as pd

from fogmap.errors import InputError

MAX_UNPACKED_BYTES = 10**9
MAX_COMPRESSION = 200  # real tables shrink 5 to 50 times
_ALWAYS_ALLOWED_BYTES = 2 * 10**7
_MAX_NESTING = 4
_ZIP, _GZIP, _OLD_EXCEL = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "cp1251"]
_KMA_HEADER = "지점".encode("cp949")  # KMA's files have an encoding of their own


def texts_in(path: str) -> Iterator[tuple[str, str]]:
    """The name and text of each part of a file. A sheet comes as CSV, a binary part as ""."""
    from python_calamine import CalamineError

    try:
        with fsspec.open(path) as file:
            _check_size(file.size, MAX_UNPACKED_BYTES)
            data = file.read()
        if not data:
            raise InputError("the file is empty")
        allowance = max(_ALWAYS_ALLOWED_BYTES, MAX_COMPRESSION * len(data))
        yield from _Unpacker(min(allowance, MAX_UNPACKED_BYTES)).texts(path, data)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, CalamineError) as error:
        raise InputError(f"{path} is cut off or damaged ({error}). Fetch it again.") from error
    except (InputError, OSError, RuntimeError) as error:  # RuntimeError: a ZIP with a password
        raise InputError(f"Cannot read {path}: {error}.") from error


class _Unpacker:
    """Opens archives within archives, against one allowance of bytes."""

    def __init__(self, allowance: int) -> None:
        self.allowance = allowance
        self.unpacked = 0

    def texts(self, name: str, data: bytes, depth: int = 0) -> Iterator[tuple[str, str]]:
        if depth > _MAX_NESTING:
            raise InputError(f"its archives are nested over {_MAX_NESTING} deep. Unpack it first")
        if data.startswith(_GZIP):
            # Seeking measures the contents without holding them.
            self._spend(gzip.GzipFile(fileobj=io.BytesIO(data)).seek(self.allowance + 1))
            yield from self.texts(name, gzip.decompress(data), depth + 1)
        elif data.startswith(_ZIP):
            yield from self._members(name, data, depth)
        elif data.startswith(_OLD_EXCEL):
            yield from _sheets(name, data)
        else:
            yield name, _decode(data)

    def _members(self, name: str, data: bytes, depth: int) -> Iterator[tuple[str, str]]:
        archive = zipfile.ZipFile(io.BytesIO(data))
        self._spend(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" in archive.namelist():
            yield from _sheets(name, data)
            return
        for member in archive.infolist():
            if not member.is_dir() and "/." not in f"/{member.filename}":
                content = archive.open(member).read(member.file_size)
                yield from self.texts(f"{name}/{member.filename}", content, depth + 1)

    def _spend(self, size: int) -> None:
        self.unpacked += size
        _check_size(self.unpacked, self.allowance)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"it holds more than the limit of {limit / 1e6:,.0f} MB for a file of its size. "
            f"Unpack it, or split it into files of under {MAX_UNPACKED_BYTES / 1e6:,.0f} MB"
        )


def _sheets(name: str, data: bytes) -> Iterator[tuple[str, str]]:
    sheets = pd.read_excel(
        io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    filled = {title: sheet for title, sheet in sheets.items() if not sheet.empty}
    for title, sheet in filled.items():
        part = f"{name}/{title}" if len(filled) > 1 else name
        yield part, sheet.to_csv(header=False, index=False)


def _decode(data: bytes) -> str:
    import charset_normalizer

    encodings = ["cp949"] if _KMA_HEADER in data[:1000] else _ENCODINGS
    # Tables look like noise to the library's test for prose, which the threshold turns off.
    fits = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=10)
    # Nothing is valid UTF-8 by chance, however odd it looks.
    return str(max(fits, key=lambda fit: "utf_8" in fit.could_be_from_charset, default=""))
