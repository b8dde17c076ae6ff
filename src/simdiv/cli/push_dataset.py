"""`simdiv push-dataset`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="what prepare.py wrote")
    parser.add_argument("repository", metavar="OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="only if the data's terms allow it")


def run(arguments: argparse.Namespace) -> None:
    from simdiv.publishing.uploads import push_dataset

    print(push_dataset(arguments.folder, arguments.repository, public=arguments.public))
