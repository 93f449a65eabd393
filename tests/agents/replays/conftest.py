import pytest


@pytest.fixture
def file(tmp_path):
    def write(content, name="games", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
