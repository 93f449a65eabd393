"""The same as `griddojo evaluate`."""

import sys

from griddojo_app.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
