import pytest

from desk import Clock, Desk
from griddojo_app.cli import main
from griddojo_app.desktop.ui import lettering


@pytest.fixture
def griddojo(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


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
def texts(monkeypatch):
    """Fills with every line of text that a window draws."""
    drawn, line = set(), lettering.line
    monkeypatch.setattr(lettering, "line", lambda text, *look: drawn.add(text) or line(text, *look))
    return drawn


@pytest.fixture
def desk(open_desk):
    return open_desk()
