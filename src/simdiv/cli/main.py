"""Parses the command line, runs a command, and turns simdiv's errors and warnings into plain lines."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence

from simdiv import __version__
from simdiv.cli import audit, demo, export, push_dataset, score, sts
from simdiv.cli.launch import is_first_rank
from simdiv.cli.output import printable
from simdiv.core.errors import InputError, collected_warnings

# Each has a one-line docstring, `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {"audit": audit, "score": score, "sts": sts, "demo": demo, "export": export, "push-dataset": push_dataset}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="simdiv", description="Similarity, diversity and bias of short texts.")
    parser.add_argument("--version", action="version", version=f"simdiv {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    arguments = parser.parse_args(argv)
    return run_plainly(lambda: COMMANDS[arguments.command].run(arguments))


def run_plainly(work: Callable[[], None]) -> int:
    """Returns the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show every caption
    with collected_warnings() as warnings:
        try:
            work()
        except BrokenPipeError:
            sys.stderr.close()  # the reader has left, as `head` does; Python would complain again at exit
            return 141
        except (InputError, OSError) as error:
            print(f"simdiv: error: {printable(str(error), keep_lines=True)}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print("simdiv: interrupted", file=sys.stderr)
            return 130
    for warning in warnings if is_first_rank() else ():
        print(f"simdiv: warning: {printable(warning)}", file=sys.stderr)
    return 0
