"""What the scripts' command lines share."""

import argparse
import shutil
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def executable(text: str) -> str:
    if not shutil.which(text):
        raise argparse.ArgumentTypeError(f"{text} is not an executable")
    return text


def parser(description: str | None, runs: int) -> argparse.ArgumentParser:
    """With the flags of a comparison."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--product", type=executable, metavar="PATH")
    made.add_argument("--runs", type=positive, default=runs, help="runs to take the minimum of")
    made.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    return made
