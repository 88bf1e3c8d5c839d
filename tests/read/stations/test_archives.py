import gzip
import io
import tracemalloc
import zipfile

import pytest

from fogmap.errors import FogmapWarning, InputError
from fogmap.read.stations import read_reports, read_stations

TABLE = b"station,time,visibility\nA,2020-01-01T00:00Z,900\nA,2020-01-01T01:00Z,5000\n"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_archives_within_archives(write):
    inner = zipped(b=gzip.compress(TABLE.replace(b"A,", b"B,")))
    with pytest.warns(FogmapWarning, match="set.zip/readme"):
        reports = read_reports(write(zipped(a=TABLE, inner=inner, readme="Hello"), "set.zip"))
    assert reports.station.tolist() == ["A", "A", "B", "B"]


BROKEN = {
    "empty": b"",
    "no rows": TABLE[:24],
    "cut off in its last line": TABLE[:-10],
    "cut off or damaged .File is not a zip": zipped(a=TABLE)[:-30],
    "cut off or damaged .Compressed file ended": gzip.compress(TABLE)[:-12],
    "cut off or damaged": b"\xd0\xcf\x11\xe0" + bytes(100),
    "no known format.*begins '<html>": b"<html>Please log in, then retry</html>",
    "no known format": b"\x89HDF\r\n\x1a\n" + bytes(range(256)),
    "nested": zipped(a=zipped(a=zipped(a=zipped(a=zipped(a=TABLE))))),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_named(write, message):
    with pytest.raises(InputError, match=f"download.dat.*{message}"):
        read_reports(write(BROKEN[message], "download.dat"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: gzip.compress(bytes(10**7)) * 500, "limit .* Unpack it"),
        (lambda: zipped(a=bytes(3 * 10**7)), "limit .* Unpack it"),
        (lambda: TABLE.replace(b"2020", b"1820", 1), "from 1820.* 150 years"),
        (
            lambda: TABLE + b"".join(b"%d,1990-01-01T00:00Z,900\n" % i for i in range(200)),
            "station-hours.*period",
        ),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(write, monkeypatch, content, message):
    monkeypatch.setattr("fogmap.read.stations.archives.MAX_UNPACKED_BYTES", 10**8)
    path = write(content())
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        read_stations(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 25e6
