"""Rectangles that are laid out by cutting pieces off them."""

import pygame


class Area(pygame.FRect):
    """In points, which `Canvas` scales to pixels. Each `take` returns a strip, and leaves the rest less a gap."""

    def take_top(self, height: float, gap: float = 0) -> "Area":
        strip = Area(self.left, self.top, self.width, height)
        self.update(self.left, self.top + height + gap, self.width, self.height - height - gap)
        return strip

    def take_bottom(self, height: float, gap: float = 0) -> "Area":
        strip = Area(self.left, self.bottom - height, self.width, height)
        self.height -= height + gap
        return strip

    def take_left(self, width: float, gap: float = 0) -> "Area":
        strip = Area(self.left, self.top, width, self.height)
        self.update(self.left + width + gap, self.top, self.width - width - gap, self.height)
        return strip

    def take_right(self, width: float, gap: float = 0) -> "Area":
        strip = Area(self.right - width, self.top, width, self.height)
        self.width -= width + gap
        return strip

    def columns(self, count: int, gap: float = 8) -> list["Area"]:
        width = (self.width - gap * (count - 1)) / count
        return [Area(self.left + index * (width + gap), self.top, width, self.height) for index in range(count)]

    def inset(self, x: float, y: float | None = None) -> "Area":
        return self.centred(self.width - 2 * x, self.height - 2 * (x if y is None else y))

    def centred(self, width: float, height: float) -> "Area":
        return Area(self.centerx - width / 2, self.centery - height / 2, width, height)
