"""Compares the wait for diagnostics after a one-line edit with the time that slangc takes to compile."""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import arguments, large_module, process_cost, tools
from harness.editor import Editor
from harness.table import print_table

EDITED = "    float a = "


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", type=arguments.executable, metavar="PATH", required=True)
    parser.add_argument("--lines", nargs="+", type=int, default=[2000, 20000], help="sizes of modules")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edits", type=arguments.positive, default=15, help="edits to take the median of")
    parser.add_argument(
        "--runs", type=arguments.positive, default=3, help="runs of slangc to take the minimum of"
    )
    return parser.parse_args()


def measure_edits(product: str, source: Path, edits: int) -> dict[str, float]:
    """Median milliseconds. Each edit is in another function: it first breaks a line, and then mends it."""
    text = source.read_text()
    lines = [number for number, line in enumerate(text.splitlines()) if line.startswith(EDITED)]
    times: dict[str, list[float]] = {"error": [], "clean": [], "completion": []}
    with Editor(product, source, text) as editor:
        for edit in range(edits):
            line, column = lines[edit * len(lines) // edits], len(EDITED)
            for kind, replaced, new, errors in (("error", 0, "oops + ", 1), ("clean", 4, f"{edit}.25", 0)):
                start = time.perf_counter()
                found = editor.edit(line, column, replaced, new)
                times[kind].append(time.perf_counter() - start)
                if len(found) != errors:
                    raise tools.Failed(f"expected {errors} diagnostics, and got {found}")
            start = time.perf_counter()
            names = editor.complete(line, column - len("float a = "))
            times["completion"].append(time.perf_counter() - start)
            if "q" not in names:
                raise tools.Failed("a parameter was not offered")
    return {kind: 1000 * median(seconds) for kind, seconds in times.items()}


def main() -> None:
    args = parse_arguments()
    slangc, rows = tools.find("SLANGC", "slangc"), []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "module.slang"
        for lines in args.lines:
            for entries in (1, 50):
                source.write_text(large_module.generate(lines, entries, args.seed))
                command = [slangc, str(source), "-target", "spirv", "-O0", "-o", f"{source}.spv"]
                theirs = process_cost.measure(command, args.runs).ms
                ours = measure_edits(args.product, source, args.edits)
                figures = [theirs, *ours.values(), theirs / max(ours["error"], ours["clean"])]
                rows.append([f"{lines} lines, {entries} entry points", *(f"{x:.1f}" for x in figures)])
    print_table(["module", "slangc ms", "error ms", "clean ms", "completion ms", "ratio"], rows)


if __name__ == "__main__":
    try:
        main()
    except (tools.NotInstalled, tools.Failed) as error:
        sys.exit(str(error))
