"""No text of any screen is cut off, on the tour that takes the manual's pictures."""

import importlib.util
from contextlib import closing

import pytest

from griddojo_app.desktop.ui import lettering
from griddojo_app.desktop.ui.canvas import DESIGN_SIZE
from griddojo_app.desktop.window import SMALLEST_SIZE
from griddojo_app.texts import LANGUAGES
from helpers import ROOT


@pytest.mark.slow
def test_no_label_is_cut_off_in_any_language_or_in_the_smallest_window(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("screenshots", ROOT / "scripts/manual/screenshots.py")
    spec.loader.exec_module(screenshots := importlib.util.module_from_spec(spec))
    line, drawn, cut = lettering.line, set(), set()

    def checked_line(text, pixels, colour, bold, width, keep_end):
        drawn.add(text)
        if lettering.width_of(text, pixels, bold) > width and not keep_end:  # which is how a long path is shown
            cut.add((stop, text))
        return line(text, pixels, colour, bold, width, keep_end)

    stop = "start"
    monkeypatch.setattr(lettering, "line", checked_line)
    with closing((tour := screenshots.Tour(tmp_path, DESIGN_SIZE)).app), closing(tour.window):
        for stop in tour.stops():  # noqa: B007
            for size in (SMALLEST_SIZE, DESIGN_SIZE):
                tour.window.native.size = size
                for language in LANGUAGES:
                    assert tour.picture("light", language).size == size
    assert {"Gomoku rating", "五子棋等级分", "Abandon it", "Show better move"} <= drawn
    assert sorted(cut) == []
