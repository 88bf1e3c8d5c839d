import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real sample files."""
    if not os.environ.get("FOGMAP_DATA"):
        pytest.skip("FOGMAP_DATA does not name a folder of real data")
    return Path(os.environ["FOGMAP_DATA"])
