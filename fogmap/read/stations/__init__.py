"""Station reports, from agencies' archives and from any other table."""

from fogmap.read.stations.dataset import read_stations
from fogmap.read.stations.reports import read_reports

__all__ = ["read_reports", "read_stations"]
