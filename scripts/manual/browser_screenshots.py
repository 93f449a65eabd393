"""Take the picture of docs/browser.md again, in Chromium.

python scripts/manual/browser_screenshots.py        # the manual's
python scripts/manual/browser_screenshots.py DIR    # and each screen, on a desktop in English and on a phone in Chinese
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from browser import Overheard, chromium, serving

IMAGE = Path(__file__).parents[2] / "docs" / "images" / "browser.webp"
DEVICES = {"desktop": (1280, 800, "en-GB"), "phone": (390, 844, "zh-CN")}


def tour(page: Page, address: str) -> Iterator[str]:
    """Gives each screen's name while it is shown."""
    seen = Overheard(page)
    page.goto(address)
    page.wait_for_selector("canvas[width]")
    for move in range(2, 10, 2):
        seen.click(next(cell for cell in (40, 41, 30, 22, 32, 48, 58, 24) if cell in seen.parts["board"]["open"]))
        page.wait_for_selector(f".status:has-text(' {move} ')")
    steps = (
        ("probabilities", ["policy-1"], ".chances"),
        ("review", ["review"], ".summary:has-text('%')"),
        ("mistake", ["move7"], ".verdict h2"),
        ("new game", ["back", "new_game"], ".setup"),
        ("puzzle", ["game1", "theme"], ".stepper"),
        ("lianliankan", ["game2", "theme", "hint"], "[name=hint][aria-disabled=true]"),
    )
    for name, controls, sign in steps:
        for control in controls:
            page.locator(f"[name={control}]").dispatch_event("click")
        page.wait_for_selector(sign)
        page.wait_for_selector(".waiting", state="detached")
        page.wait_for_timeout(1500)
        yield name


def main(folder: Path | None) -> None:
    with serving("pretrained:gomoku9", "quick") as address, chromium() as browser:
        for device, (width, height, locale) in DEVICES.items():
            page = browser.new_page(viewport={"width": width, "height": height}, locale=locale)
            page.set_default_timeout(200_000)
            for name in tour(page, address):
                picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
                if (device, name) == ("desktop", "probabilities"):
                    picture.save(IMAGE, quality=90)
                if folder is None:
                    return
                picture.save(folder / f"{device} {name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
