"""Tables that could be misread without a sign: their encoding, stations and times."""

import pandas as pd
import pytest

from fogmap.errors import InputError
from fogmap.read.stations import read_reports, read_stations
from fogmap.read.stations.locations import read_locations

NAMES = [
    ("cp949", ["서울", "대관령", "춘천"]),
    ("cp932", ["東京", "札幌", "釧路"]),
    ("gbk", ["北京", "上海", "重庆"]),
    ("big5", ["臺北", "高雄", "花蓮"]),
    ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
    ("cp1250", ["Plzeň", "České Budějovice", "Přerov"]),
    ("cp1251", ["Москва", "Тверь"]),
    ("cp1252", ["München", "Düsseldorf", "Köln"]),
    ("cp1252", ["Tromsø", "Bodø", "Ålesund"]),
    ("cp1252", ["A Coruña", "Logroño", "Málaga"]),
    ("cp1254", ["İstanbul", "Eskişehir", "Muğla"]),
    ("utf-8", ["Łódź", "東京"]),
    ("utf-16", ["Łódź", "東京"]),
]


def table(names, hours):
    time = pd.date_range("2020-01-01", periods=hours, freq="h", tz="UTC")
    rows = pd.MultiIndex.from_product([names, time], names=["station", "time"]).to_frame(False)
    return rows.assign(visibility=300 + rows.index)


def listing(names):
    return pd.DataFrame({"station": names, "lon": 5, "lat": range(len(names))})


@pytest.mark.parametrize("hours", [2, 3000])
@pytest.mark.parametrize(("encoding", "names"), NAMES)
def test_names_match_their_locations_in_any_common_encoding(write, encoding, names, hours):
    reports = write(table(names, hours).to_csv(index=False), encoding=encoding)
    locations = write(listing(names).to_csv(index=False), "list.csv", encoding)
    obs = read_stations(reports, locations)
    assert obs.latitude.sel(station=names).values.tolist() == list(range(len(names)))


def test_a_name_far_down_an_ascii_file_is_decoded(write):
    path = write(table(["Berlin", "München"], 9000).to_csv(index=False), encoding="cp1252")
    assert read_reports(path).station.iloc[-1] == "München"


def test_any_other_encoding_can_be_named(write):
    names = ["Šiauliai", "Klaipėda"]
    reports = write(table(names, 1).to_csv(index=False), encoding="cp1257")
    locations = write(listing(names).to_csv(index=False), "list.csv", "cp1257")
    assert read_reports(reports, encoding="cp1257").station.tolist() == names
    assert read_locations(locations, encoding="cp1257").station.tolist() == names
    for wrong in ("utf-8", "runes"):
        with pytest.raises(InputError, match="--encoding"):
            read_reports(reports, encoding=wrong)


def test_a_column_called_location_names_the_stations():
    frame = table(["Hill", "Vale"], 3).rename(columns={"station": "Location"})
    assert read_stations(frame).visibility.values.tolist() == [[300, 301, 302], [303, 304, 305]]


@pytest.mark.parametrize("hours", [2, 500])
def test_stations_under_an_unknown_header_are_refused(write, hours):
    frame = table(["Hill", "Vale"], hours).rename(columns={"station": "Messort"})
    path = write(frame.to_csv(index=False))
    for source in (path, frame):
        with pytest.raises(InputError, match="repeat a time with other values.*--columns station"):
            read_stations(source)
    assert read_stations(path, columns={"station": "Messort"}).sizes["station"] == 2


def test_stations_that_differ_only_in_fog_are_still_told_apart():
    frame = table(["Hill", "Vale"], 1000).rename(columns={"station": "Messort"})
    frame.loc[50:, "visibility"] = 10_000
    with pytest.raises(InputError, match="50 rows"):
        read_reports(frame)


def test_files_of_one_name_in_two_folders_are_not_one_station(tmp_path):
    for name, rows in table(["Hill", "Vale"], 30).groupby("station"):
        (tmp_path / name).mkdir()
        rows.drop(columns="station").to_csv(tmp_path / name / "data.csv", index=False)
    with pytest.raises(InputError, match="Hill/data.csv, .*Vale/data.csv: 30 rows"):
        read_reports(tmp_path)


def test_overlapping_downloads_and_a_few_corrections_are_read():
    frame = table(["Hill"], 100)
    corrections = frame[:3].assign(visibility=9000)
    other_variable = frame.drop(columns="visibility").assign(t2m=280)
    assert len(read_reports(pd.concat([frame, frame, corrections, other_variable]))) == 303


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date,time,AM/PM", "2020-01-13,{}:00,{}"),
        ("date,hour,half", "2020-01-13,{},{}"),
        ("time,", "1/13/2020 {}:00,{}"),
    ],
)
def test_am_and_pm_in_a_column_of_their_own(write, header, row):
    clock = [(12, "AM"), (1, "AM"), (12, "PM"), (1, "p.m."), (11, "pm")]
    lines = [f"{header},visibility", *(f"{row.format(*stamp)},900" for stamp in clock)]
    assert read_reports(write("\n".join(lines)), "UTC").time.dt.hour.tolist() == [0, 1, 12, 13, 23]


@pytest.mark.parametrize(
    ("ids", "names", "expected"),
    [
        ([1, 2, 3, 4], "AABB", "AABB"),  # a row number
        ([1, 2, 1, 2], "AABB", "AABB"),  # one that starts again
        ([7, 7, 8, 8], "AABB", "7788"),
        ([7, 7, 8, 8], "AAAA", "7788"),  # namesakes
        ([7, 7, 8, 8], "ABCC", "7788"),  # a station that was renamed
    ],
)
def test_a_column_called_id_counts_only_if_it_tells_stations(ids, names, expected):
    frame = table(["x", "y"], 2).drop(columns="station").assign(id=ids, station_name=list(names))
    assert "".join(read_reports(frame).station) == expected


def test_a_row_number_alone_makes_no_stations(write):
    frame = table(["x"], 3).drop(columns="station").rename_axis("id")
    assert read_reports(write(frame.to_csv(), "quay.csv")).station.tolist() == ["quay"] * 3


def test_names_find_their_place_in_a_numbered_list():
    locations = pd.DataFrame({"id": [1, 2], "name": ["Vale", "Hill"], "lon": 5, "lat": [51, 52]})
    obs = read_stations(table(["Hill", "Vale"], 3), locations)
    assert obs.latitude.values.tolist() == [52, 51]
