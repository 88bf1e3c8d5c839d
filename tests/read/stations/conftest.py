import pytest


@pytest.fixture
def write(tmp_path):
    """Save a text or bytes under a name, and give its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save
