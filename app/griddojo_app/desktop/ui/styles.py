"""How the widgets look, as a theme for pygame-gui."""

from typing import Any, Literal

from griddojo.rendering.paint import font_path, mix
from griddojo.rendering.themes import Colour
from griddojo_app.looks.palette import Palette

Style = Literal["plain", "primary", "quiet"]


def ink(palette: Palette, style: Style, is_enabled: bool, is_selected: bool) -> Colour:
    """The colour of a button's words and icon."""
    if not is_enabled:
        return palette.faint
    return palette.on_primary if style == "primary" or is_selected else palette.text


def widget_theme(palette: Palette, scale: float) -> dict[str, Any]:
    """A palette in the form of pygame-gui's themes."""

    def shape(radius: float, **more: object) -> dict[str, str]:
        flat = {"shape": "rounded_rectangle", "border_width": 0, "shadow_width": 0, "enable_arrow_buttons": 0}
        return {key: str(value) for key, value in {**flat, "shape_corner_radius": int(radius * scale), **more}.items()}

    def button(colour: Colour, radius: float = 10) -> dict[str, Any]:
        colours = _codes(
            normal_bg=colour,
            hovered_bg=mix(colour, palette.text, 0.1),
            active_bg=mix(colour, palette.text, 0.2),
            selected_bg=palette.primary,
            disabled_bg=mix(palette.card, palette.button, 0.45),
        )
        return {"colours": colours, "misc": shape(radius)}

    quiet = button(palette.card)
    quiet["colours"] |= dict.fromkeys(("normal_bg", "disabled_bg"), quiet["colours"]["normal_bg"] + "00")
    typing = {
        # The English font would draw Chinese as boxes.
        "font": {"name": "chinese", "size": str(round(15 * scale)), "regular_path": str(font_path(chinese=True))},
        "colours": _codes(
            dark_bg=palette.card,
            normal_border=palette.faint,
            normal_text=palette.text,
            text_cursor=palette.text,
            selected_bg=palette.primary,
            selected_text=palette.on_primary,
        ),
    }
    box = {**typing, "misc": shape(9, border_width=1, padding=f"{round(8 * scale)},{round(6 * scale)}")}
    return {
        "@plain": button(palette.button),
        "@primary": button(palette.primary),
        "@quiet": quiet,
        "text_entry_line": {**typing, "misc": shape(9, border_width=1, padding=f"{round(8 * scale)},0")},
        "text_box": box,  # an entry box is drawn as this at first, and afterwards by its own name
        "text_entry_box": box,
        "horizontal_slider": {
            "colours": _codes(dark_bg=palette.button),
            "misc": shape(10, sliding_button_width=round(36 * scale)),
        },
        "horizontal_slider.#sliding_button": button(palette.primary),
        "vertical_scroll_bar": {"colours": _codes(dark_bg=palette.well), "misc": shape(4)},
        "vertical_scroll_bar.#sliding_button": button(palette.faint, 4),
    }


def _codes(**colours: Colour) -> dict[str, str]:
    return {name: "#{:02x}{:02x}{:02x}".format(*colour) for name, colour in colours.items()}
