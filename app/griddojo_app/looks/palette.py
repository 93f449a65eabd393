"""The colours of panels and buttons, which go with each theme's boards."""

from typing import NamedTuple

from griddojo.rendering.paint import mix
from griddojo.rendering.themes import THEMES, Colour

WHITE, BLACK, GOLD = (255, 255, 255), (0, 0, 0), (240, 176, 32)


class Palette(NamedTuple):
    """The colours of a theme's panels and buttons."""

    background: Colour
    card: Colour
    well: Colour  # a sunken part of a card
    button: Colour
    chosen: Colour  # a soft tint of `primary`
    primary: Colour
    on_primary: Colour
    text: Colour
    muted: Colour
    faint: Colour  # what is disabled
    alert: Colour


def _palette(name: str, card: Colour, primary: Colour, on_primary: Colour) -> Palette:
    theme = THEMES[name]
    return Palette(
        background=theme.background,
        card=card,
        well=mix(card, theme.background, 0.75),
        button=mix(card, theme.text, 0.08),
        chosen=mix(card, primary, 0.16),
        primary=primary,
        on_primary=on_primary,
        text=theme.text,
        muted=mix(theme.muted, theme.text, 0.2),
        faint=mix(card, theme.text, 0.3),
        alert=theme.accent,
    )


PALETTES = {
    "light": _palette("light", WHITE, (44, 104, 176), WHITE),
    "dark": _palette("dark", (33, 38, 50), (118, 178, 250), (14, 22, 38)),
    "jade": _palette("jade", (251, 253, 246), (20, 122, 92), WHITE),
}
