import pytest

from faults import held_open
from griddojo.files.folders import atomic_path, newest_copy


def write(path, text):
    with atomic_path(path) as partial:
        partial.write_text(text)


def test_a_file_that_another_program_has_open_is_written_beside_it(tmp_path):
    write(path := tmp_path / "metrics.csv", "old")
    with held_open("metrics.csv"), pytest.warns(UserWarning, match=r"new content is in metrics\.pending\.csv"):
        write(path, "new")
    assert (path.read_text(), newest_copy(path).read_text()) == ("old", "new")
    write(path, "newer")
    assert (list(tmp_path.iterdir()), newest_copy(path).read_text()) == ([path], "newer")


@pytest.mark.filterwarnings("error")
def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path):
    write(path := tmp_path / "run.json", "old")
    with held_open("run.json", times=2):
        write(path, "new")
    assert path.read_text() == "new"
