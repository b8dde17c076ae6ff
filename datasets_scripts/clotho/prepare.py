"""Prepares clotho for `datasets.load_dataset`. Run it with --help for its flags."""

import sys

from simdiv.cli.prepare import main

if __name__ == "__main__":
    sys.exit(main("clotho", __file__))
