import pytest

from traces.formats import read_traces


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as an upload whose name says nothing about its format."""

    def read(content, **options):
        path = tmp_path / "upload"
        path.unlink(missing_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_traces(path, **options))

    return read
