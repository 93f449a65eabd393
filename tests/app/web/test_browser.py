"""Chromium against the server, and against JupyterLab."""

import asyncio
import io
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, Overheard, chromium
from griddojo_agents import load_replay
from helpers import eventually

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="a real browser's tests need Chromium or Chrome")

PATIENCE = 300_000  # milliseconds; the first game compiles its rules


@pytest.fixture
def open_page():
    """No page may have an error in its script, or load anything from elsewhere."""
    faults = []
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:

        def open_one(**options):
            page = browser.new_context(**options).new_page()
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", faults.append)
            page.on(
                "request", lambda r: urlsplit(r.url).hostname in (None, "127.0.0.1", "localhost") or faults.append(r)
            )
            return page

        yield open_one
    assert not faults


@contextmanager
def tunnel(address):
    """Forwards another port, as SSH does. Gives the address there, and a function that breaks its connections."""
    loop, port, writers = asyncio.new_event_loop(), urlsplit(address).port, []

    async def copy(reader, writer):
        writers.append(writer)
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def forward(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    def cut():
        loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in writers])

    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(forward, "127.0.0.1", 0), loop).result()
    yield address.replace(f"127.0.0.1:{port}", f"localhost:{server.sockets[0].getsockname()[1]}"), cut
    cut()
    loop.call_soon_threadsafe(server.close)


def middle_is_dark(page):
    """Beside the middle of the board, as a screenshot has it."""
    image = Image.open(io.BytesIO(page.locator(".griddojo canvas").screenshot())).convert("L")
    return image.getpixel((round(image.width * 0.52), round(image.height * 0.52))) < 90


def test_a_game_through_a_tunnel_outlasts_a_reload_and_a_broken_connection(serve, open_page, tmp_path):
    with tunnel(serve("threat:1,label=<img src=x>", env="Gomoku9-v0")) as (address, cut):
        seen = Overheard(page := open_page())
        page.goto(address)
        page.wait_for_selector("canvas[width]")
        assert not middle_is_dark(page)
        seen.click(40)
        expect(page.locator(".status")).to_contain_text("Move 2")
        page.reload()
        page.wait_for_selector("canvas[width]")
        assert middle_is_dark(page)
        with page.expect_websocket() as opened:
            cut()
        opened.value.wait_for_event("framereceived", lambda text: '"parts"' in text)
        for key in ("ArrowUp", *["ArrowUp", "ArrowLeft"] * 5, "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".status")).to_contain_text("Move 4")
        expect(page.locator(".seat").last).to_have_text("<img src=x>")
        with page.expect_download() as download:
            page.get_by_role("button", name="Replay").click()
        download.value.save_as(tmp_path / "game.json")
        assert load_replay(tmp_path / "game.json").actions[::2] == (40, 0)
        page.keyboard.press("u")
        expect(page.locator(".status")).to_contain_text("Move 2")
        (second := page.context.new_page()).goto(address)
        expect(second.locator(".status")).to_contain_text("Click")
        second.close(), page.goto("about:blank")
        (third := page.context.new_page()).goto(address)
        expect(third.locator(".status")).to_contain_text("Move 2")
        third.evaluate("history.replaceState(null, '', '?token=old')")
        cut()
        expect(third.locator("body")).to_contain_text("address")


def test_a_chinese_phone_gets_a_sharp_board_that_fits(serve, open_page):
    phone = {"viewport": {"width": 360, "height": 740}, "device_scale_factor": 3, "has_touch": True, "is_mobile": True}
    page = open_page(**phone, locale="zh-CN")
    page.goto(serve("threat:1"))
    canvas = page.wait_for_selector("canvas[width]")
    assert int(canvas.get_attribute("width")) == 3 * canvas.bounding_box()["width"] > 1000
    canvas.tap()
    expect(page.locator(".status")).to_contain_text("第 2 步")
    for tab, words in (("连连看", "剩余 32 对"), ("五子棋", "第 2 步")):
        page.get_by_role("button", name=tab).tap()
        expect(page.locator(".status")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("document.fonts.load('15px Spare', '棋').then((fonts) => fonts[0].status)") == "loaded"
    page.get_by_role("button", name="English").tap()
    page.get_by_role("button", name="New game").tap()
    page.get_by_label("White").first.select_option(label="Sparring 6")
    page.get_by_role("button", name="Start").tap()
    expect(page.locator(".seat").last).to_have_text("Sparring 6")


@pytest.fixture
def jupyterlab(tmp_path):
    """Its address. It looks for no news, updates or extensions."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"buildCheck": False, "disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}}
    (config := tmp_path / "JUPYTER_CONFIG_DIR" / "labconfig").mkdir(parents=True)
    (config / "page_config.json").write_text(json.dumps(quiet))
    folders = ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--ServerApp.port_retries=0", "--IdentityProvider.token=test", "--LabApp.news_url=None"]
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {name: str(tmp_path / name) for name in folders}
    ) as lab:
        try:
            eventually(lambda: list(tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.html")), 300)
            yield f"http://127.0.0.1:{port}/doc/tree/board.ipynb?token=test"
        finally:
            lab.terminate()
            with suppress(subprocess.TimeoutExpired):
                lab.wait(20)
            lab.kill()  # once it has ended its kernels, it sometimes fails to exit


@pytest.mark.slow
def test_the_widget_is_played_in_jupyterlab(jupyterlab, open_page, tmp_path):
    sources = [
        "import psutil\nfrom griddojo_app import widget\n"
        "def ports(): return {c.laddr.port for c in psutil.Process().net_connections() if c.status == 'LISTEN'}\n"
        "before = ports()\nboard = widget('Gomoku9-v0', 'threat:1')\nboard",
        "print('Played', board.replay.actions[::2], 'on new ports:', ports() - before)",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "board.ipynb")
    page = open_page(viewport={"width": 1400, "height": 1000})
    page.goto(jupyterlab)
    page.get_by_text("(ipykernel) | Idle").wait_for()
    while not page.locator(".jp-InputPrompt").first.inner_text().strip("[ ]:\xa0"):  # an early key is lost
        page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
        page.wait_for_timeout(3000)
    expect(page.locator(".griddojo .status")).to_contain_text("Your move")
    page.locator(".griddojo canvas[width]").click()
    expect(page.locator(".griddojo .status")).to_contain_text("Move 2")
    assert middle_is_dark(page)
    for key in (*["ArrowUp", "ArrowLeft"] * 6, "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".griddojo .status")).to_contain_text("Move 4")
    page.keyboard.press("a")  # which in JupyterLab would add a cell
    page.wait_for_selector(".griddojo .analysis")
    page.screenshot(path=tmp_path / "widget.png")
    expect(page.locator(".jp-Cell")).to_have_count(2)
    page.locator(".jp-Cell .cm-content").last.press("Control+Enter")
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("Played (40, 0) on new ports: set()")
    page.keyboard.press("Control+s")
    eventually(lambda: "Played (40" in (tmp_path / "board.ipynb").read_text("utf-8") or page.wait_for_timeout(100), 120)
    page.reload()
    expect(page.locator(".griddojo .seat").last).to_have_text("Engine, level 1")
