"""The same as `griddojo record`."""

import sys

from griddojo_app.cli import main

if __name__ == "__main__":
    main(["record", *sys.argv[1:]])
