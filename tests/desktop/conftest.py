import pytest

from desk import Clock, Desk


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_desk(tmp_path, monkeypatch):
    """Opens the application, each time on the same data folder."""
    monkeypatch.chdir(tmp_path)
    desks = []

    def open_one(**options):
        desks.append(Desk(tmp_path / "数据 folder", **options))
        return desks[-1]

    yield open_one
    for desk in desks:
        desk.close()


@pytest.fixture
def desk(open_desk):
    return open_desk()
