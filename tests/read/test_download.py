"""The official client, against a loopback server that speaks the Climate Data Store's protocol."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import FogmapError, FogmapWarning, InputError, OutputError
from fogmap.read import download as module
from fogmap.read.download import download
from fogmap.read.reanalysis import open_reanalysis

pytest.importorskip("cdsapi")

BOX = (4.2, 51.9, 4.4, 52.0)
SIMULATED = {
    "2m_temperature": ("t2m", 280),
    "2m_dewpoint_temperature": ("d2m", 278),
    "skin_temperature": ("skt", 279),
    "10m_u_component_of_wind": ("u10", 1),
    "10m_v_component_of_wind": ("v10", 2),
    "surface_pressure": ("sp", 1e5),
    "total_precipitation": ("tp", 1e-3),
    "surface_solar_radiation_downwards": ("ssrd", 1e5),
    "surface_sensible_heat_flux": ("sshf", -1e5),
    "low_cloud_cover": ("lcc", 0.5),
    "cloud_base_height": ("cbh", 300),
    "geopotential": ("z", 50),
}


def simulate(dataset, inputs):
    north, west, south, east = inputs["area"]
    step = 0.1 if "land" in dataset else 0.25
    month = f"{inputs['year'][0]}-{inputs['month'][0]}"
    days = inputs.get("day", ["01"])
    time = pd.to_datetime([f"{month}-{day} {hour}" for day in days for hour in inputs["time"]])
    coords = {"valid_time": time, "latitude": np.arange(north, south - 0.01, -step)}
    coords["longitude"] = np.arange(west, east + 0.01, step)
    ones = xr.DataArray(np.ones([len(axis) for axis in coords.values()]), coords)
    hours = (ones.valid_time.dt.hour - 1) % 24 + 1
    ds = xr.Dataset()
    for name, value in map(SIMULATED.get, inputs["variable"]):
        ds[name] = ones * value * (hours if name in ("tp", "ssrd", "sshf") else 1)
    return bytes(ds.to_netcdf(engine="scipy"))


class Store(BaseHTTPRequestHandler):
    def do_POST(self):
        dataset = self.path.split("/")[-2]
        inputs = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
        self.server.asked.append((dataset, inputs))
        if dataset == self.server.refused:
            return self.answer({"title": "required licences not accepted"}, 403)
        self.server.file = simulate(dataset, inputs)[: self.server.cut]
        job = f"{self.server.url}/retrieve/v1/jobs/1"
        return self.answer({"links": [{"rel": "monitor", "href": job}]})

    def do_GET(self):
        asset = {"href": f"{self.server.url}/file", "file:size": len(self.server.file)}
        everything = {"id": "x", "status": "successful", "asset": {"value": asset}}
        self.answer(self.server.file if self.path.endswith("/file") else everything)

    do_HEAD = do_GET

    def answer(self, body, status=200):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def store(monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Store)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.asked, server.file, server.cut, server.refused = [], b"", None, None
    monkeypatch.setenv("CDSAPI_URL", server.url)
    monkeypatch.setenv("CDSAPI_KEY", "dummy")
    monkeypatch.setattr("multiurl.retry.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def one_month(monkeypatch):
    """As if only January 2020 had been published."""
    monkeypatch.setattr(module, "_DELAY", pd.Timestamp.now() - pd.Timestamp("2020-02-15"))


def test_a_download_opens_and_is_not_fetched_twice(store, one_month, tmp_path):
    seen = []
    assert download(BOX, 2020, tmp_path, progress=seen.append) == seen
    assert [inputs["area"] for _, inputs in store.asked] == [[52.5, 3.5, 51.0, 5.0]] * 4
    noon = open_reanalysis(tmp_path).sel(time="2020-01-31 12:00")
    assert {name: float(noon[name].mean()) for name in noon} == pytest.approx(
        dict(SIMULATED.values()), rel=1e-4
    )
    seen[1].path.unlink()
    assert download(BOX, [2020], tmp_path) == [seen[1]]
    assert len(store.asked) == 5
    with pytest.raises(OutputError, match="another box"):
        download((10, 50, 11, 51), 2020, tmp_path)


def test_a_dry_run_sends_and_writes_nothing(store, tmp_path):
    requests = download(BOX, [2019, 2020], tmp_path / "out", dry_run=True)
    assert len(requests) == 24 * 3 + 1
    assert len(requests[13 * 3].selection["day"]) == 29
    assert not store.asked and not list(tmp_path.iterdir())


def test_a_cut_off_answer_leaves_no_file(store, tmp_path):
    store.cut = 5000
    with pytest.raises(FogmapError, match="era5-land-instant_2020-01.nc"):
        download(BOX, 2020, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".area.json"]


def test_a_refusal_is_passed_on_but_terrain_is_optional(store, one_month, tmp_path):
    store.refused = "reanalysis-era5-single-levels"
    with pytest.raises(FogmapError, match="clouds.*licences not accepted"):
        download(BOX, 2020, tmp_path)
    store.refused = "reanalysis-era5-land-monthly-means"
    with pytest.warns(FogmapWarning, match="DEM stands in"):
        download(BOX, 2020, tmp_path)
    assert len(list(tmp_path.glob("*.nc"))) == 3


@pytest.mark.parametrize("years", [[], [1900], range(2015, 20200)])
def test_impossible_years_are_refused(tmp_path, years):
    with pytest.raises(InputError, match="year"):
        download(BOX, years, tmp_path, dry_run=True)
