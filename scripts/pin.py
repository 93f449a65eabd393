"""Rewrite constraints.txt from what is installed. Run it in a fresh environment on Python 3.11:

python -m pip install torch==2.13.0 -e ".[dev]" && python scripts/pin.py
"""

from importlib import metadata
from pathlib import Path

HEADER = "# The versions that `make` installs and CI tests. scripts/pin.py rewrites this file.\n"
UNPINNED = {"griddojo", "pip", "setuptools"}

if __name__ == "__main__":
    # Without a local part such as "+cpu", a pin suits every build of that version.
    pins = {d.name.lower(): d.version.partition("+")[0] for d in metadata.distributions()}
    lines = [f"{name}=={version}\n" for name, version in sorted(pins.items()) if name not in UNPINNED]
    (Path(__file__).parents[1] / "constraints.txt").write_text(HEADER + "".join(lines))
