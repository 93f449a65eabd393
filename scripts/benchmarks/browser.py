"""The time from a click in Chromium until its stone is on the screen, alone and among other visitors.

    python scripts/benchmarks/browser.py --visitors 0 10

Everybody plays `sparring:6` on 15x15, on a dense screen. The other visitors are scripts that get the same pictures as a
browser does, and move a third of a second after each reply. The target is 100 ms at the 95th percentile.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright
from websockets.sync.client import connect

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
SIZE, WINDOW, DENSITY = 15, (1280, 800), 2

# Resolves with the milliseconds from the next click until the frame after the one in which a point has changed.
_WATCH = """([x, y]) => {
  const canvas = document.querySelector("canvas"), probe = new OffscreenCanvas(1, 1).getContext("2d");
  const red = () => (probe.drawImage(canvas, -x, -y), probe.getImageData(0, 0, 1, 1).data[0]);
  window.delay = new Promise((resolve) => addEventListener("click", ({ timeStamp }) => {
    const done = () => resolve(performance.now() - timeStamp);
    const look = () => (red() < 130 ? setTimeout(done) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """One that can reach nothing but this machine."""
    flags = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def serving(*arguments: str) -> Iterator[str]:
    """Run `griddojo serve`, and give its address."""
    command = [sys.executable, "-m", "griddojo_app", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class Overheard:
    """The newest of each part that the server has sent to a page."""

    def __init__(self, page: Page) -> None:
        self.page, self.parts = page, dict[str, Any]()
        page.on("websocket", lambda socket: socket.on("framereceived", self._note))

    def point(self, cell: int) -> tuple[float, float]:
        """On the canvas, beside the middle of a cell, where neither a line nor the last move's ring is."""
        (unit, left, top), (row, col) = self.parts["frame"]["layout"], divmod(cell, self.parts["board"]["cols"])
        return left + (col + 0.72) * unit, top + (row + 0.72) * unit

    def click(self, cell: int) -> None:
        box, (x, y) = self.page.locator("canvas").bounding_box(), self.point(cell)
        assert box
        scale = box["width"] / self.parts["frame"]["size"][0]
        self.page.mouse.click(box["x"] + x * scale, box["y"] + y * scale)

    def _note(self, text: Any) -> None:
        self.parts |= {name: part for name, part in json.loads(text).items() if part is not None}


def visit(address: str, width: int, stop: threading.Event) -> int:
    """Play at random until `stop`. Returns the number of moves."""
    moves, due, cells, is_over = 0, 0.0, list[int](), False
    with connect(address.replace("http", "ws", 1), max_size=None, proxy=None) as socket:
        socket.send(json.dumps({"kind": "hello"}))
        socket.send(json.dumps({"kind": "width", "number": width}))
        while not stop.is_set():
            try:
                message = json.loads(socket.recv(0.05))
            except TimeoutError:
                if (cells or is_over) and time.monotonic() > due:
                    click = {"kind": "cell", "number": random.choice(cells or [0])}
                    socket.send(json.dumps({"kind": "control", "name": "restart"} if is_over else click))
                    moves, cells, is_over = moves + (not is_over), [], False
                continue
            socket.send(json.dumps({"kind": "seen", "number": message.get("number", 0)}))
            if board := message.get("board"):
                cells, is_over, due = board["open"], not board["arrows"], time.monotonic() + 0.33
    return moves


def click_delays(seen: Overheard, clicks: int) -> list[float]:
    page, delays = seen.page, list[float]()
    while len(delays) < clicks:
        page.wait_for_selector(".status.ended, .seat.lit .piece.side1", timeout=600_000)
        page.wait_for_timeout(random.uniform(50, 150))
        if page.locator(".status.ended").count():
            page.click("[name=restart]")
            page.wait_for_selector(".status.ended", state="detached")
            continue
        page.evaluate(_WATCH, seen.point(cell := random.choice(seen.parts["board"]["open"])))
        seen.click(cell)
        delays.append(page.evaluate("window.delay"))
        page.wait_for_timeout(100)
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=int, nargs="+", default=[0, 10], help="beside the one in Chromium")
    parser.add_argument("--clicks", type=int, default=200)
    options = parser.parse_args()
    with serving("sparring:6", "--env", f"Gomoku{SIZE}-v0") as address, chromium() as browser:
        page = browser.new_page(viewport={"width": WINDOW[0], "height": WINDOW[1]}, device_scale_factor=DENSITY)
        seen = Overheard(page)
        page.goto(address)
        page.wait_for_selector("canvas[width]", timeout=600_000)
        click_delays(seen, 2)
        width = seen.parts["frame"]["size"][0]
        for count in options.visitors:
            stop = threading.Event()
            with ThreadPoolExecutor(count + 1) as pool:
                others = [pool.submit(visit, address, width, stop) for _ in range(count)]
                try:
                    delays = click_delays(seen, options.clicks)
                finally:
                    stop.set()
            median, high, worst = np.percentile(delays, [50, 95, 100])
            moves = sum(each.result() for each in others)
            print(f"{len(delays)} clicks on {width} pixels, among {count} other visitors who made {moves} moves:")
            print(f"  median {median:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
