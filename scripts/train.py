"""The same as `griddojo train`."""

import sys

from griddojo_app.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
