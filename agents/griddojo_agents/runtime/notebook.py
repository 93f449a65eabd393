"""What differs inside a notebook: progress shows by default, and the paths of pictures draw themselves."""

import base64
import mimetypes
import sys
from pathlib import Path
from typing import TYPE_CHECKING

#: Whether this process is a notebook's kernel. A terminal's IPython has none.
IN_NOTEBOOK = "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
MAX_SHOWN_BYTES = 25 * 2**20
CURVES = CURVE, SWEEP_CURVE = "curve.png", "sweep.png"

_PICTURES = (".png", ".gif", ".svg")

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # Python 3.11 cannot subclass `Path` itself


class ShownPath(_Path):
    """A path like any other. A notebook shows the video or the picture there, and for a run its curve."""

    def _repr_html_(self) -> str | None:
        file = next((self / name for name in CURVES if (self / name).is_file()), self)
        if (suffix := file.suffix.lower()) not in (".mp4", *_PICTURES) or not file.is_file():
            return None
        if file.stat().st_size > MAX_SHOWN_BYTES:
            return f"<p>The file is not shown here, as it is larger than {MAX_SHOWN_BYTES // 2**20} MB.</p>"
        source = f'src="{data_url(file.read_bytes(), mimetypes.types_map[suffix])}" style="max-width: 100%"'
        return f"<video controls muted playsinline {source}></video>" if suffix == ".mp4" else f'<img alt="" {source}>'


def data_url(content: bytes, media_type: str) -> str:
    """An address that holds the content itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
