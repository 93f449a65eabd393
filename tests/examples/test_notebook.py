import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT


@pytest.mark.slow
def test_a_shortened_copy_of_the_notebook_shows_a_curve_a_table_a_board_and_a_video(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    text = (ROOT / "examples" / "gomoku.ipynb").read_text("utf-8")
    assert text.count(", 3, 100") == 1
    notebook = nbformat.reads(text.replace(", 3, 100", ", 0.1, 4"), 4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    curve, table, board, video = (output.data for output in outputs if output.output_type == "execute_result")
    assert "image/png" in curve or "<img" in curve["text/html"]
    assert "threat:2" in table["text/html"]
    assert "application/vnd.jupyter.widget-view+json" in board
    assert "<video" in video["text/html"]
