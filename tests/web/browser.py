"""Serves an exported game on this machine, and opens it in Chromium."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext, Page, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-quic", "--enable-unsafe-swiftshader"]


class Handler(SimpleHTTPRequestHandler):
    is_isolated = False

    def end_headers(self) -> None:
        if self.is_isolated:
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class IsolatedHandler(Handler):
    is_isolated = True


class Site:
    """Its tabs share what the browser stores."""

    def __init__(self, folder: Path, address: str, context: BrowserContext) -> None:
        self.folder = folder
        self.address = address
        self.context = context

    def open(self, log: Callable[[str], object], arguments: list[str]) -> Page:
        """Starts the game in a new tab, with these command-line arguments."""
        tab = self.context.new_page()
        tab.on("console", lambda message: log(message.text))
        tab.on("pageerror", lambda error: log(f"ERROR: the page: {error.stack or error}"))
        text = (self.folder / "index.html").read_text()
        text = text.replace('"args":[]', f'"args":{json.dumps(arguments)}')
        if (self.folder / "ignored.zip").exists():
            fetching = "engine.preloadFile('ignored.zip', '/ignored.zip'); engine.startGame("
            text = text.replace("engine.startGame(", fetching)
        address = f"{self.address}/index.html"
        tab.route(address, lambda route: route.fulfill(response=route.fetch(), body=text))
        tab.goto(address)
        return tab


@contextmanager
def served(folder: Path, size: tuple[int, int] = (64, 64)) -> Iterator[Site]:
    """Like most hosts, it gives a game without threads no special headers."""
    has_threads = "GODOT_THREADS_ENABLED = true" in (folder / "index.html").read_text()
    handler = partial(IsolatedHandler if has_threads else Handler, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        context.set_default_timeout(600_000)
        yield Site(folder, f"http://127.0.0.1:{server.server_port}", context)
        browser.close()
        server.shutdown()
