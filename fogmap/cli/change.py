"""Commands on change over time."""


def trend() -> None:
    """Not built yet."""


def anomaly() -> None:
    """Not built yet."""


def breaks() -> None:
    """Not built yet."""
