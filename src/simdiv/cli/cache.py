"""`simdiv cache`."""

import argparse

from simdiv.core import disk_cache


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete the embeddings; models and datasets stay")


def run(arguments: argparse.Namespace) -> None:
    if arguments.clear:
        disk_cache.clear()
    limit = disk_cache.limit_bytes()
    state = f"of at most {limit >> 20:,} MB" if limit else "and turned off"
    print(
        f"{disk_cache.cache_file()}: {disk_cache.size_bytes() / 2**20:,.1f} MB, {state} ({disk_cache.LIMIT_VARIABLE})"
    )
