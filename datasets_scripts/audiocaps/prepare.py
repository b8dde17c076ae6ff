"""Prepares audiocaps for `datasets.load_dataset`. Run it with --help for its flags."""

import sys

import simdiv

if __name__ == "__main__":
    sys.exit(simdiv.prepare_command("audiocaps", __file__))
