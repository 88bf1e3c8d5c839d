"""Each agency's layout, on a few simulated rows."""

import numpy as np
import pandas as pd
import pytest

from fogmap.errors import InputError
from fogmap.read.stations import read_reports, read_stations

nan = np.nan


def check(reports, **expected):
    for name, values in expected.items():
        np.testing.assert_allclose(reports[name], values, rtol=1e-4, err_msg=name)


def utc(reports):
    return reports.time.dt.strftime("%m-%d %H:%M").tolist()


KNMI = """# STN         LON(east)   LAT(north)  ALT(m)      NAME
# 260         5.180       52.100      1.90        De Bilt
# VV : visibility, in code
# STN,YYYYMMDD,   HH,   DD,   FF,    T,    Q,   RH,   VV,    N,    U,   WW,   IX

  260,20200131,   21,  990,   10,  -15,    0,   -1,    0,    9,  100,   45,    1
  260,20200131,   22,    0,    0,   20,   10,   12,    9,    4,   90,   45,    7
  260,20200131,   23,  360,   30,   20,     ,    0,   56,    0,   80,     ,    5
  260,20200131,   24,   90,   30,   20,     ,     ,     ,     ,     ,     ,    6
"""


def test_knmi(write):
    reports = read_reports(write(KNMI), timezone="Asia/Seoul")
    assert utc(reports)[-1] == "02-01 00:00"
    assert reports.name[0] == "De Bilt"
    check(
        reports,
        visibility=[50, 950, 6500, nan],
        t2m=[271.65, 275.15, 275.15, 275.15],
        tp=[0, 0.0012, 0, nan],
        ssrd=[0, 1e5, nan, nan],
        tcc=[1, 0.5, 0, nan],
        wind_direction=[nan, nan, 360, 90],
        present_weather=[1, 4, 0, nan],  # 45 is fog to an observer and snow to an instrument
        longitude=5.18,
    )


def test_knmi_daily_values_are_refused(write):
    with pytest.raises(InputError, match="daily values"):
        read_reports(write("# STN,YYYYMMDD,VVN\n260,20200101,5\n"))


def test_kma_portal(write):
    text = (
        "지점,지점명,일시,기온(°C),기온 QC플래그,강수량(mm),시정(10m),현상번호(국내식)\r\n"
        "108,서울,2021-03-31 21:00,-.5,,3,99,1605\r\n"
        "108,서울,2021-04-01 1:00,40,1,,2000,\r\n"
        "108,서울,2021-04-01 02:00,5,0,.5,100,1\r\n"
    )
    reports = read_reports(write(text, encoding="cp949"))
    assert utc(reports) == ["03-31 12:00", "03-31 16:00", "03-31 17:00"]
    check(
        reports,
        visibility=[990, 20000, 1000],
        t2m=[272.65, nan, 278.15],
        tp=[nan, 0, 0.0005],
        present_weather=[5, 0, 2],
    )


def test_kma_api_reply_tells_minus_nine_degrees_from_missing(write):
    def row(hour, air, dew, humidity, visibility):
        fields = [f"20200101{hour}00", "108", "27", *["-9"] * 43]
        fields[11:14], fields[24], fields[32] = (air, dew, humidity), "-", visibility
        return "  ".join(fields)

    lines = ["#START7777", "# YYMMDDHHMI STN  WD   WS GST  GST", "#        KST  ID  16  m/s"]
    lines += [row("09", "-9.0", "-15", "60", "50"), row("10", "-9.0", "-9.0", "-9.0", "-9")]
    reports = read_reports(write("\n".join([*lines, "#7777END"])))
    assert utc(reports) == ["01-01 00:00", "01-01 01:00"]
    check(reports, t2m=[264.15, nan], visibility=[500, nan], wind_direction=270, wind_speed=nan)


RP5_HEADER = ["Местное время в Твери", "T", "Po", "U", "DD", "Ff", "ff10", "N", "WW", "H", "VV"]
RP5_ROWS = [
    ["02.01.2020 06:00", 1.5, 750, 99, "Штиль, безветрие", 0, "", "Небо не видно из-за тумана."]
    + ["Туман или ледяной туман, неба не видно, без изменения. ", "Менее 50", "менее 0.05"],
    ["02.01.2020 03:00", 2, 750, 90, "Ветер, дующий с западо-северо-запада", 3, "", "70 – 80%."]
    + ["Туман или ледяной туман. ", "600-1000", 4],
]
RP5_TITLE = "# Метеостанция Тверь, Россия, WMO_ID=27402, все дни"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16", "excel"])
def test_rp5_station_archive(write, tmp_path, encoding):
    if encoding == "excel":
        path = tmp_path / "archive.xlsx"
        pd.DataFrame(map(pd.Series, [[RP5_TITLE], RP5_HEADER, *RP5_ROWS])).to_excel(
            path, header=False, index=False
        )
    else:
        header, *rows = (";".join(f'"{cell}"' for cell in row) for row in [RP5_HEADER, *RP5_ROWS])
        path = write(f"{RP5_TITLE}\n#\n{header}\n" + ";\n".join([*rows, ""]), encoding=encoding)
    with pytest.raises(InputError, match="--timezone"):
        read_reports(path)
    reports = read_reports(path, "Europe/Moscow")
    assert (reports.station[0], utc(reports)) == ("27402", ["01-02 03:00", "01-02 00:00"])
    check(
        reports,
        visibility=[25, 4000],
        sp=99992,
        wind_direction=[nan, 292.5],
        tcc=[1, 0.75],
        cbh=[25, 800],
        present_weather=[1, 0],  # the second is fog in the past hour
    )


def test_rp5_airport_archive(write):
    text = (
        "Local time in Bonn;T;P0;P;U;DD;Ff;ff10;WW;W'W';c;VV;Td\n"
        "13.01.2020 02:50;1;750;760;90;Wind blowing from the north;2;;Light rain, patches fog;;"
        "Few clouds (10-30%) 90 m, Overcast (100%) 300 m;0.8;0;\n"
        "13.01.2020 01:50;1;750;760;90;variable wind direction;1;;;;"
        "No Significant Clouds;10.0 and more;0;\n"
    )
    check(
        read_reports(write(text, "EDDK.13.01.2020.csv"), "UTC+1"),
        visibility=[800, 10000],
        cbh=[90, 20000],
        present_weather=[2, 0],
        wind_direction=[360, nan],
    )


def test_iem_columns_alone_need_a_zone_and_are_rounded_back_to_metres(write):
    path = write(
        "#DEBUG: Format Typ    -> comma\nstation,valid,tmpf,p01i,vsby,skyc1,skyl1,wxcodes\n"
        "EHAM,2020-01-01 00:55,32,0.00,0.62,VV ,100,FG\nEHAM,2020-01-01 01:55,M,0.00,6.21,NSC,M,M\n"
    )
    with pytest.raises(InputError, match="--timezone"):
        read_reports(path)
    check(
        read_reports(path, "UTC"),
        visibility=[1000, 10000],
        t2m=[273.15, nan],
        tp=nan,
        cbh=[30.48, 20000],
        present_weather=[1, 0],
    )


def test_iem_text_overrules_the_columns_and_shows_a_local_clock(write):
    text = "station,valid,vsby,metar\nLEST,2020-01-01 {},6.21,LEST 010600Z 00000KT //// NCD\n"
    reports = read_reports(write(text.format("06:00")), timezone="Asia/Seoul")
    assert utc(reports) == ["01-01 06:00"] and reports.visibility.isna().all()
    with pytest.raises(InputError, match="--timezone"):
        read_reports(write(text.format("07:00")))


def test_isd(write):
    rows = [
        ("00:00", "FM-12", "99999,9,9,N", "000300,1,9,9", "-0015,1", "01,0005,9,1", "45,1"),
        ("01:00", "FM-15", "99999,9,9,Y", "999999,9,9,9", "+0500,3", "06,0050,9,1", ""),
        ("02:00", "FM-15", "99999,9,9,N", "000000,3,9,9", "+9999,9", "", "28,1"),
    ]
    lines = ["STATION,DATE,REPORT_TYPE,CIG,VIS,TMP,AA1,MW1"]
    lines += ['01001099999,"2020-01-01T' + '","'.join(row) + '"' for row in rows]
    path = write("\n".join(lines))
    check(
        read_reports(path),
        visibility=[300, 10000, 0],
        t2m=[271.65, nan, nan],
        tp=[0.0005, nan, nan],
        cbh=[nan, 20000, nan],
        present_weather=[1, 0, 0],
    )
    with pytest.warns(UserWarning, match="01001099999: 1 visibility flagged by the archive"):
        check(read_stations(path), visibility=[[300, 10000, nan]])


def test_ghcnh_with_one_date_column_and_a_source_in_metres(write):
    text = (
        "STATION|Station_name|DATE|visibility|visibility_Report_Type|visibility_Source_Code|"
        "pres_wx_AW1|sky_cover_1\n"
        "X1|PORT|2024-01-01T00:00:00|0.402|FM15|343|FG:33|VV:09\n"
        "X1|PORT|2024-01-01T01:00:00|100|FM12|393||\n"
        "X1|PORT|2024-01-01T02:00:00|20000|FM12|393||CLR:00\n"
    )
    check(
        read_reports(write(text)),
        visibility=[402, 100, 20000],
        present_weather=[1, 0, 0],
        tcc=[1, nan, 0],
    )


def test_iem_in_metric_units_and_miles_an_hour(write):
    text = (
        "station,valid,tmpc,dwpc,sped,p01m,vsby\n"
        "DSM,2020-01-01 00:54,1.50,-2.00,11.50,2.54,10.00\n"
        "DSM,2020-01-01 01:54,M,M,M,0.0001,10.00\n"
        "DSM,2020-01-01 02:54,M,M,M,T,10.00\n"
    )
    check(
        read_reports(write(text), "UTC"),
        t2m=[274.65, nan, nan],
        d2m=[271.15, nan, nan],
        wind_speed=[5.141, nan, nan],
        tp=[0.00254, 0, 0],
    )


def test_isd_cloud_of_bad_quality_is_left_out(write):
    clouds = ["04,99,1,99,9,99,9,00600,1", "08,99,3,99,9,99,9,00600,7", "00,99,2,99,9,99,9,99999,9"]
    lines = [f'1,2020-01-01T0{i}:00,FM-12,"000300,1,9,9","{gf1}"' for i, gf1 in enumerate(clouds)]
    reports = read_reports(write("\n".join(["STATION,DATE,REPORT_TYPE,VIS,GF1", *lines])))
    check(reports, tcc=[0.5, nan, nan], cbh=[600, nan, nan])


@pytest.fixture
def ghcnh(write):
    """Reads rows in the layout of version 1.1, from the cells that differ from a plain report."""

    def read(*rows):
        plain = {"STATION": "X1", "Station_name": "PORT", "visibility": "5.0"}
        plain |= {"visibility_Report_Type": "FM12", "visibility_Source_Code": "343"}
        frame = pd.DataFrame([plain | row for row in rows])
        frame["DATE"] = [f"2024-01-01T{hour:02}:00:00" for hour in range(len(rows))]
        return read_reports(write(frame.to_csv(sep="|", index=False)))

    return read


def test_ghcnh_clouds_in_each_of_their_columns(ghcnh):
    reports = ghcnh(
        {"sky_cover_layer_1": "FEW:02", "sky_cover_layer_baseht_1": "300"}
        | {"sky_cover_layer_4": "BKN:07", "ceiling_height": "900"},
        {"sky_cover_summation_1": "SCT:04;", "sky_cover_summation_baseht_1": "450"},
        {"sky_cover_summation_1": ";01", "ceiling_height": "22000"},
        {"sky_condition": "06;;02", "sky_condition_baseht": "800", "sky_cover_layer_1": "FEW:02"},
        {"sky_condition": "00;;", "ceiling_height": "22000"},
        {"sky_condition": ";;03", "ceiling_height": "120"},
        {"sky_cover_layer_1": "OVC:08", "sky_cover_layer_1_Quality_Code": "3"},
    )
    check(
        reports,
        tcc=[7 / 8, 4 / 8, 1 / 8, 6 / 8, 0, nan, nan],
        cbh=[300, 450, nan, 800, 20000, 120, nan],
    )


def test_ghcnh_flags(ghcnh):
    flags = [("1", "223"), ("5", "343"), ("A", "343"), ("s", "343"), ("kn", "223"), ("7", "343")]
    flags += [("5", "223")]
    rows = [
        {"temperature": "10", "temperature_Quality_Code": flag, "temperature_Source_Code": source}
        | {"visibility_Quality_Code": flag, "visibility_Source_Code": source}
        | {"relative_humidity": "90"}
        for flag, source in flags
    ]
    reports = ghcnh(*rows)
    check(reports, t2m=[283.15] * 3 + [nan] * 4, relative_humidity=[90] * 3 + [nan] * 4)
    assert reports.suspect.tolist() == [False] * 3 + [True] * 4


def test_ghcnh_cavok_and_weather_groups(ghcnh):
    reports = ghcnh(
        {"visibility": "", "ceiling_height": "22000", "ceiling_height_Measurement_Code": "9;Y"},
        {"visibility": "", "ceiling_height": "22000", "ceiling_height_Measurement_Code": "9;N"},
        {"visibility": "0.4", "pres_wx_AU1": "FZFG:2"},
    )
    check(reports, visibility=[10000, nan, 400], cbh=[20000, nan, nan], present_weather=[0, nan, 1])
