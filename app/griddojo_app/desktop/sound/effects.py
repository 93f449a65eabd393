"""The sound of each cue that a game gives."""

from griddojo.core.arrays import Array
from griddojo_app.desktop.sound.synth import BELL, MARIMBA, PIANO, WOOD, Instrument, Tape

_COMBO = ("C5 G5", "D5 A5", "E5 C6", "G5 D6", "A5 E6 A6")

#: An instrument, a score, its beat in seconds, and its peak loudness.
EFFECTS: dict[str, tuple[Instrument, str, float, float]] = {
    "press": (WOOD, "E6", 0.01, 0.12),
    "select": (MARIMBA, "G5", 0.02, 0.25),
    "blocked": (MARIMBA, "Eb4 C4", 0.08, 0.35),
    "stone": (WOOD, "F#5", 0.02, 0.6),
    "slide": (WOOD, "A4", 0.02, 0.4),
    "undo": (MARIMBA, "E5 C5", 0.05, 0.25),
    "hint": (BELL, "E6 B6", 0.08, 0.25),
    "shuffle": (WOOD, "C5 G5 D5 A5 E5 C6 G5", 0.04, 0.35),
    "stuck": (MARIMBA, "A4 . A4 F4", 0.1, 0.45),
    "tick": (WOOD, "B5", 0.01, 0.3),
    "win": (BELL, "C5 E5 G5 C6 . G5 C5+E5+G5+C6 - - -", 0.11, 0.55),
    "lose": (PIANO, "E4 D4 B3 A2+A3+C4 - - -", 0.2, 0.45),
    **{f"link{length}": (MARIMBA, score, 0.06, 0.45) for length, score in enumerate(_COMBO, 1)},
}


def perform_effect(name: str) -> Array:
    """The samples of a sound effect."""
    instrument, score, beat, peak = EFFECTS[name]
    tape = Tape(beat * len(score.split()) + instrument.release + 0.01)
    tape.play(instrument, score, beat)
    return tape.samples(peak)
