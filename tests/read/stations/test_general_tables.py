import numpy as np
import pandas as pd
import pytest

from fogmap.errors import FogmapWarning, InputError
from fogmap.read.stations import read_reports

CLEAN = """station,time,visibility,Temp (°C)
007,2020-01-02 23:00,1200.5,-1.5
007,2020-01-13 00:00,,2
"""
SAME = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "title and blank rows": "Fog, by station\n\n" + CLEAN.replace("-1.5\n", "-1.5\n\n,,,\n"),
    "capitals and old line ends": CLEAN.upper().replace("\n", "\r"),
    "day first": CLEAN.replace("2020-01-02", "02/01/2020").replace("2020-01-13", "13/01/2020"),
    "month first": CLEAN.replace("2020-01-02", "1/2/2020").replace("2020-01-13 00:00", "1/13/2020"),
    "twelve-hour clock": CLEAN.replace("2020-01-02 23:00", "1/2/2020 11:00 PM")
    .replace("2020-01-13 00:00", "1/13/2020 12:00 AM"),
    "zone after the time": CLEAN.replace(":00,", ":00 UTC,"),
    "hour 24": CLEAN.replace("13 00:00", "12 24:00"),
    "digits only": CLEAN.replace("-01-02 23:", "010223").replace("-01-13 00:", "011300"),
    "date and clock": CLEAN.replace("time", "date,time").replace(" 23", ",23").replace(" 0", ",0"),
    "date in parts": "id,year,month,day,hour,vis_km,temp_f\n007,2020,1,2,23,1.2005,29.3\n"
    "007,2020,1,12,24,n/a,35.6",
}  # fmt: skip


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_ordinary_forms_give_the_same_reports(write, text):
    expected = pd.DataFrame(
        {
            "station": "007",
            "time": pd.to_datetime(["2020-01-02 23:00Z", "2020-01-13 00:00Z"]).as_unit("us"),
            "visibility": np.float32([1200.5, np.nan]),
            "t2m": np.float32([271.65, 275.15]),
        }
    )
    pd.testing.assert_frame_equal(read_reports(write(text), "UTC"), expected)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    assert read_reports(write(CLEAN, encoding=encoding), "UTC").t2m[1] == np.float32(275.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1200.5", "1.2"), "1.2 is unlikely in 'm'.*--units visibility=km"),
        (CLEAN.replace("Temp (°C)", "t2m"), "unlikely in 'K'.*--units t2m=degC"),
        (CLEAN.replace("Temp (°C)", "temperature"), "'temperature' has no unit"),
        (CLEAN.replace("visibility", "vis (leagues)"), "'leagues', which is no known unit"),
        (CLEAN.replace("visibility", "vis_o"), "if 'vis_o' is the visibility"),
        (CLEAN.replace("visibility", "temp_k"), "both '.*' and '.*' could be t2m"),
        (CLEAN.replace("1200.5", "about 9"), "line 2: 'about 9' in column 'visibility'"),
        (CLEAN.replace("1200.5", '"1,200"'), "'1,200' .* decimals or thousands"),
        (CLEAN.replace("1200.5", "1200,5"), "line 2 has more fields"),
        (CLEAN.replace("2020-01-02", "2/1/2020").replace("2020-01-13", "3/1/2020"), "month first"),
        (CLEAN.replace(" 23:00", "").replace(" 00:00", ""), "not a date with a time of day"),
        (CLEAN.replace("23:00", "23:00Z"), "lacks the others' offset"),
        (CLEAN.replace("2020-01-13", "2202-01-13"), "line 3.*Mend the year"),
        (CLEAN + "Total,,1200.5,0.5\n", "line 4: an empty cell in column 'time'"),
        (CLEAN + ",2020-01-14 00:00,900,1\n", "line 4 names no station"),
        (CLEAN.replace("Temp (°C)", "weather"), "unknown code table"),
    ],
)  # fmt: skip
def test_doubt_is_an_error_that_names_the_file_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_reports(write(text), "UTC")


@pytest.mark.parametrize("columns", [{"visibility": "Sicht"}, {"Sicht": "visibility"}])
def test_explicit_columns_and_units(columns):
    frame = pd.DataFrame(
        {"Sicht": [0.4], "ww": [47]}, pd.DatetimeIndex(["2020-01-01"], name="Zeit")
    )
    reports = read_reports(frame, 1, columns=columns | {"time": "Zeit"}, units={"Sicht": "km"})
    assert reports.loc[0, ["visibility", "present_weather"]].tolist() == [400, 1]
    assert reports.time[0] == pd.Timestamp("2019-12-31 23:00Z")


def clock(write, header, stamps, timezone=None):
    path = write(f"{header},visibility\n" + "".join(f"{stamp},900\n" for stamp in stamps))
    return read_reports(path, timezone).time.dt.strftime("%H:%M").tolist()


def test_a_zone_in_the_file_wins_over_the_option(write):
    assert clock(write, "time_utc", ["2020-07-01 12:00"], "Asia/Seoul") == ["12:00"]
    assert clock(write, "Time (UTC+5:30)", ["2020-07-01 12:00"]) == ["06:30"]
    stamps = ["2020-01-01T12:00+01:00", "2020-07-01T12:00+02:00"]
    assert clock(write, "time", stamps, "Asia/Seoul") == ["11:00", "10:00"]


def test_summer_time(write):
    twice = [f"2020-10-25 0{hour}:00" for hour in (1, 2, 2, 3)]
    assert clock(write, "time", twice, "Europe/Berlin") == ["23:00", "00:00", "01:00", "02:00"]
    assert clock(write, "time", twice[::-1], "Europe/Berlin")[1:3] == ["01:00", "00:00"]
    assert clock(write, "Date/Time (LST)", ["2020-07-01 12:00"], "America/Vancouver") == ["20:00"]
    with pytest.raises(InputError, match=r"skipped .* UTC\+01:00"):
        clock(write, "time", ["2020-03-29 02:00"], "Europe/Berlin")


@pytest.mark.parametrize("timezone", [None, "Mars/Olympus", {"other*": "UTC"}])
def test_a_zone_is_never_guessed(write, timezone):
    with pytest.raises(InputError, match=r"timezone \(--timezone\)"):
        read_reports(write(CLEAN), timezone)


def test_rain_in_ten_minutes_is_not_taken_for_an_hour_of_it():
    time = pd.date_range("2020-01-01", periods=6, freq="10min", tz="UTC")
    with pytest.warns(FogmapWarning, match="not hourly"):
        reports = read_reports(pd.DataFrame({"time": time, "visibility": 900, "Rain (mm)": 1}))
    assert "tp" not in reports


def test_utf8_is_never_taken_for_another_encoding(write):
    assert read_reports(write(CLEAN.replace("007", "梗恨础臂")), "UTC").station[0] == "梗恨础臂"
