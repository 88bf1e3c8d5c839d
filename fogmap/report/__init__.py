"""One HTML page that needs no network."""

from fogmap.report.page import write_report

__all__ = ["write_report"]
