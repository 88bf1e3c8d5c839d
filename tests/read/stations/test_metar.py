import numpy as np
import pandas as pd
import pytest

from fogmap.read.stations import read_reports
from fogmap.read.stations.metar import decode_metar

nan = np.nan


@pytest.mark.parametrize(
    ("text", "visibility", "cbh", "weather"),
    [
        ("24005KT CAVOK 10/05 Q1020 TEMPO 0300 FG VV001", 10000, 20000, 0),
        ("24005KT 200V280 9999NDV FEW010 BKN020 BECMG -RA", 10000, 304.8, 0),
        ("VRB01KT 9000 1000N R17/0350N BCFG NSC", 9000, 20000, 0),
        ("00000KT 0200 R17/0350N -DZ FZFG VV001=", 200, 30.48, 3),
        ("AUTO 24005KT //// // ////// 10/05 Q1020", nan, nan, nan),
        ("AUTO 24005KT 0800 // VV/// 10/05", 800, nan, nan),
        ("24005KT 1 1/2SM -RASN BR OVC003 RMK VIS 1/4SM FG", 2414, 91.44, 6),
        ("24005KT M1/4SM VCFG BLSN CLR RERA", 201.2, 20000, 0),
        ("24005KT SCT010 10/05 TEMPO 0500", nan, 304.8, nan),
        ("NIL=", nan, nan, nan),
    ],
)
def test_only_the_observation_is_read(text, visibility, cbh, weather):
    neighbour = "ZZZZ 010000Z 36010KT 4000 SN OVC050"
    decoded = decode_metar(pd.Series([neighbour, f"METAR COR ABCD 010600Z {text}", None]))
    found = [decoded[name][1] for name in ("visibility", "cbh", "present_weather")]
    np.testing.assert_allclose(found, [visibility, cbh, weather], rtol=1e-3)
    assert decoded["station"].tolist() == ["ZZZZ", "ABCD", None]


def test_a_table_of_metar_needs_no_options(write):
    text = (
        "when,date,report,visibility (km)\n"
        "x,2020-01-01 06:00,KAAA 010600Z 27010G20KT 10SM SCT010 OVC020 M02/M05 A2992,1\n"
        "x,2020-01-01 06:00,UBBB 010600Z 09005MPS 5000 FEW010 05/ Q0999,1\n"
    )
    reports = read_reports(write(text))
    assert reports.station.tolist() == ["KAAA", "UBBB"]
    np.testing.assert_allclose(
        reports[["visibility", "t2m", "d2m", "msl", "wind_speed", "wind_direction", "tcc"]],
        [[16093, 271.15, 268.15, 101321, 5.144, 270, 1], [5000, 278.15, nan, 99900, 5, 90, 0.1875]],
        rtol=1e-4,
    )


def test_an_ogimet_list_without_a_header(write):
    reports = read_reports(write("LEST,2020,01,31,06,30,METAR LEST 310630Z 24005KT 0300 FG=\n"))
    assert reports.iloc[0, :3].tolist() == ["LEST", pd.Timestamp("2020-01-31 06:30Z"), 300]


def read_metar(groups):
    text = f"ABCD 010600Z 24005KT {groups}"
    return read_reports(pd.DataFrame({"time": ["2020-01-01 06:00"], "metar": [text]})).iloc[0]


@pytest.mark.parametrize(
    ("group", "metres"),
    [("11/2SM", 2414), ("21/4SM", 3621), ("13/4SM", 2816), ("3/16SM", 301.8), ("5/2SM", nan)]
    + [("1 5/2SM", nan), ("20KMNDV", 20_000), ("15KMNE", 15_000), ("////NDV 1000", nan)],
)
def test_unusual_visibility_groups(group, metres):
    np.testing.assert_allclose(read_metar(f"{group} FEW020").visibility, metres, rtol=1e-3)


@pytest.mark.parametrize("marker", ["BLACKBLU+", "BLACK", "BLU+BLU", "BLACKYLO1", "AMB", "TL0700"])
def test_a_forecast_after_a_colour_state_is_not_observed(marker):
    report = read_metar(f"9999 FEW020 10/05 Q1020 {marker} 24010KT 0300 FG OVC001")
    assert (report.present_weather, report.tcc) == (0, 1.5 / 8)


def test_fog_in_patches_is_no_fog_in_metar_and_wmo_codes():
    assert read_metar("4000 BCFG").present_weather == 0
    time = ["2020-01-01 06:00Z", "2020-01-01 07:00Z"]
    for column, patches_then_fog in (("ww", [41, 45]), ("wawa", [31, 33])):
        frame = pd.DataFrame({"time": time, "visibility": 900, column: patches_then_fog})
        assert read_reports(frame).present_weather.tolist() == [0, 1]


@pytest.mark.parametrize("header", ["station,valid,vsby,metar", "station,time,other,metar"])
def test_a_reports_own_time_wins_over_its_stamp(write, header):
    rows = {  # stamped in standard time all year
        "2020-01-31 20:51": ("010151Z", "02-01 01:51"),
        "2020-03-08 02:51": ("080751Z", "03-08 07:51"),  # an hour that New York's clocks skipped
        "2020-06-01 04:51": ("010951Z", "06-01 09:51"),
        "2020-06-01 05:51": ("", "06-01 10:51"),
        "2020-06-01 06:51": ("171151Z", "06-01 11:51"),  # a garbled day
        "2020-06-30 18:51": ("302351Z", "06-30 23:51"),
    }
    lines = [f"JFK,{stamp},10,KJFK {issued} 24005KT 10SM" for stamp, (issued, _) in rows.items()]
    reports = read_reports(write("\n".join([header, *lines])), "America/New_York")
    assert reports.time.dt.strftime("%m-%d %H:%M").tolist() == [utc for _, utc in rows.values()]
