"""Puts the evaluate modules and the dataset scripts, which live at the top of the checkout, into the wheel."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithHubFolders(build_py):
    def run(self) -> None:
        super().run()
        for folder in ("metrics", "datasets_scripts"):
            target = Path(self.build_lib, "simdiv", "_bundled", folder)
            shutil.rmtree(target, ignore_errors=True)
            # `data` holds datasets that a user prepared in place; their terms forbid passing them on.
            shutil.copytree(folder, target, ignore=shutil.ignore_patterns("__pycache__", "*.lock", "data", ".*"))


setup(cmdclass={"build_py": BuildWithHubFolders})
