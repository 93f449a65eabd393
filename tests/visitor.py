"""A visitor of the page, without a browser."""

import base64
import io
import json
import queue

from PIL import Image

from griddojo_agents.replays.replay import parse_json


def elements(node):
    if isinstance(node, list):
        is_element = len(node) > 1 and isinstance(node[1], dict)
        yield from [node] * is_element
        for child in node[2 * is_element :]:
            yield from elements(child)


def words(node):
    return " | ".join(child for each in elements(node) for child in each[2:] if isinstance(child, str))


class Visitor:
    """`send` and `receive` carry JSON."""

    def __init__(self, send, receive, language="en", width=300):
        self._send, self._receive, self.parts, self.canvas, self.heard = send, receive, {}, None, ""
        self.say("hello", name=language)
        self.say("width", width)

    @classmethod
    def of_visit(cls, visit, **options):
        from griddojo_app.web.visit import Request

        messages = queue.Queue()
        visit.send = lambda message: messages.put(json.dumps(message))
        return cls(lambda text: visit.receive(Request.model_validate_json(text)), messages.get, **options)

    @property
    def text(self):
        return words([self.parts.get("panel"), self.parts.get("overlay")])

    def control(self, name):
        return next((each for each in elements(self.parts.get("panel")) if each[1].get("name") == name), None)

    def say(self, kind, number=0, name=""):
        self._send(json.dumps({"kind": kind, "number": number, "name": name}))

    def use(self, name, number=0):
        self.say("control", number, name)

    def until(self, condition):
        """A condition, or a text that is to be on the page."""
        while not (condition in self.text if isinstance(condition, str) else condition()):
            try:
                message = json.loads(text := self._receive(timeout=300))
            except (TimeoutError, queue.Empty):
                raise AssertionError(f"{condition} never came. The page has: {self.text}") from None
            self.parts, self.heard = self.parts | message, self.heard + text
            if frame := message.get("frame"):
                if self.canvas is None or list(self.canvas.size) != frame["size"]:
                    self.canvas = Image.new("RGB", frame["size"])
                for x, y, jpeg in frame["parts"]:
                    self.canvas.paste(Image.open(io.BytesIO(base64.b64decode(jpeg))), (x, y))
            if "number" in message:
                self.say("seen", message["number"])
        return self

    def click(self, cell):
        self.until(lambda: cell in (self.parts.get("board") or {}).get("open", ()))
        self.say("cell", cell)

    def download(self, kind):
        self.until(lambda: self.control(kind) and not self.control(kind)[1]["aria-disabled"])
        self.use(kind)
        self.until(lambda: "file" in self.parts)
        return base64.b64decode(self.parts.pop("file")[1])

    def replay(self):
        return parse_json(self.download("json").decode(), {})
