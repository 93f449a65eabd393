import pytest

from griddojo_app.cli import main


@pytest.fixture
def griddojo(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run
