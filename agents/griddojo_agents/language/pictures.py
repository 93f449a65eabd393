"""The board as a picture in a message, for a vision model."""

import base64
import io
import threading
from typing import Any

from PIL import Image

from griddojo.core.state import State
from griddojo.rendering.camera import Camera
from griddojo.rendering.themes import DEFAULT_THEME, check_render_size

_drawing = threading.Lock()  # all views share their fonts


def picture_part(state: State) -> dict[str, Any]:
    """The part of a message's content that shows a state of one board, as `render` draws it."""
    with _drawing:
        frame = Camera(state.game.view(DEFAULT_THEME), check_render_size(None)).capture(state)
    Image.fromarray(frame).save(data := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
