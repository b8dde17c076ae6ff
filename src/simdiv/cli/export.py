"""`simdiv export`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    owner = parser.add_mutually_exclusive_group()
    owner.add_argument("--push", metavar="OWNER", help="upload them as public Spaces of this user or organisation")
    owner.add_argument("--owner", help="write them for this owner, to upload yourself")


def run(arguments: argparse.Namespace) -> None:
    from simdiv.publishing.spaces import export_spaces
    from simdiv.publishing.uploads import push_space

    for folder, files in export_spaces(arguments.folder, arguments.push or arguments.owner).items():
        print(push_space(folder, files, arguments.push) if arguments.push else folder)
