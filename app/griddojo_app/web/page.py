"""The page as a tree of elements. The script makes its strings into text nodes, so no label can become markup."""

import base64
import functools
import io
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

import pygame

from griddojo.rendering.paint import sprite
from griddojo.rendering.shapes import moved
from griddojo_app.looks.icons import ICONS
from griddojo_app.looks.palette import PALETTES, WHITE
from griddojo_app.texts import texts_in
from griddojo_app.texts.errors import translate

#: A tag, its attributes and its children.
Element = tuple[Any, ...]

_ICON_PIXELS = 60


def element(tag: str, *children: Any, **attributes: Any) -> Element:
    """`tag` may have classes, as in "div.card.wide". Children and attributes that are None are left out."""
    name, *classes = tag.split(".")
    given = {key.replace("_", "-"): value for key, value in attributes.items() if value is not None}
    return name, given | {"class": " ".join(filter(None, classes))}, *filter(None, children)


class Page:
    """Makes the controls of one showing of the page. A visitor can do nothing but what is in `actions`."""

    def __init__(self, language: str) -> None:
        self.language = language
        #: By each control's name. It is called with the control's number, and checks that.
        self.actions: dict[str, Callable[[int], object]] = {}

    def say(self, key: str, /, **values: object) -> str:
        return texts_in(self.language)[key].format(**values)

    def say_or(self, key: str, otherwise: str) -> str:
        """For what another package's game calls its own parts."""
        return texts_in(self.language).get(key, otherwise)

    def translated(self, message: str) -> str:
        return translate(message, self.language)

    def button(
        self,
        name: str,
        action: Callable[[], object],
        *content: Any,
        icon: str = "",
        keys: str | None = None,
        enabled: bool = True,
        pressed: bool | None = None,
        style: str = "",
        tip: str | None = None,
    ) -> Element:
        """Without content or a tip, its words and its icon go by its name. `keys` are as a browser names them."""
        if enabled:
            self.actions[name] = lambda _: action()
        if not (content or tip):
            content, icon = (self.say(name),), icon or name
        picture = icon and element(f"span.icon.icon-{icon}")
        states = {"aria_disabled": not enabled, "aria_pressed": pressed, "aria_keyshortcuts": keys, "aria_label": tip}
        title = " ".join(filter(None, [tip, keys and f"({keys.split()[0]})"])) or None
        return element(f"button.{style}", picture, *content, name=name, title=title, **states)

    def menu(
        self, name: str, label: str, titles: Sequence[str], chosen: int, choose: Callable[[int], object]
    ) -> Element:
        self.actions[name] = lambda index: index < len(titles) and choose(index)
        options = (element("option", title, value=index) for index, title in enumerate(titles))
        return element("label.field", element("span", label), element("select", *options, name=name, value=chosen))

    def slider(self, name: str, label: str, value: int, most: int, move: Callable[[int], object]) -> Element:
        self.actions[name] = lambda number: move(min(number, most))
        return element("input", type="range", name=name, min=0, max=most, value=value, aria_label=label)


def chart(
    label: str,
    points: Sequence[tuple[float, float]],
    width: float,
    span: tuple[float, float],
    dots: Sequence[tuple[float, float, str]] = (),
    cursor: float | None = None,
) -> Element:
    """A line from x = 0 to `width`, with `span` as the range of y. Each dot has a class."""

    def across(x: float) -> str:
        return f"{100 * x / (width or 1):.2f}"

    def place(x: float, y: float) -> str:
        return f"{across(x)},{100 * (span[1] - y) / (span[1] - span[0] or 1):.2f}"

    line = " ".join(place(*point) for point in points)
    return element(
        "svg.chart",
        element("path.rule", d="M0,0H100M0,50H100M0,100H100"),
        points and element("path.area", d=f"M{line}V100H{across(points[0][0])}"),
        points and element("path.line", d=f"M{line}"),
        cursor is not None and element("path.now", d=f"M{across(cursor)},0V100"),
        *(element(f"path.dot.{kind}", d=f"M{place(x, y)}h0") for x, y, kind in dots),
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=label,
    )


def static_text(*names: str) -> str:
    return "\n".join(resources.files(__package__).joinpath("static", name).read_text("utf-8") for name in names)


def css_image(surface: pygame.Surface) -> str:
    pygame.image.save(surface, data := io.BytesIO(), "png")
    return f"url(data:image/png;base64,{base64.b64encode(data.getvalue()).decode()})"


@functools.cache
def stylesheet() -> str:
    """With the desktop's colours and icons."""
    rules, middle = [static_text("page.css")], _ICON_PIXELS / 2
    for theme, palette in PALETTES.items():
        colours = "".join(f"--{name}: rgb{colour};" for name, colour in palette._asdict().items())
        rules.append(f".griddojo[data-theme={theme}] {{{colours}}}")
    for name, shape in ICONS.items():
        image = css_image(sprite((_ICON_PIXELS,) * 2, moved(shape, middle, middle, middle - 2), WHITE))
        rules.append(f".griddojo .icon-{name} {{mask-image: {image}}}")
    return "\n".join(rules)
