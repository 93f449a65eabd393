"""The same as `griddojo play`."""

import sys

from griddojo_app.cli import main

if __name__ == "__main__":
    main(["play", *sys.argv[1:]])
