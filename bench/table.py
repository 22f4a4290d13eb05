"""Measures all that docs/performance.md shows, and rewrites its tables and its chart."""

import argparse
import json
import re
import subprocess
from pathlib import Path

from harness import chart, sections, summary

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"


def build() -> Path:
    """Builds the command and the timed programs, and gives their folder."""
    names = ["cargo-slang", "slang-program-bench", "slang-example-bench", "slang-runtime-c"]
    packages = [f"--package={name}" for name in names]
    subprocess.run(["cargo", "build", "--release", *packages], cwd=ROOT, check=True)
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=ROOT)
    return Path(json.loads(metadata)["target_directory"]) / "release"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        nargs="*",
        choices=list(sections.ALL),
        default=list(sections.ALL),
        help="measure only these, and take the rest from the last run",
    )
    wanted = parser.parse_args().only
    binaries = build()
    results = {}
    for name, measure in sections.ALL.items():
        saved = binaries.parent / f"bench-{name}.json"
        if name in wanted or not saved.exists():
            saved.write_text(json.dumps(measure(binaries), indent=2))
        results[name] = json.loads(saved.read_text())

    page = PAGE.read_text()
    for name, table in summary.tables(results).items():
        print(f"\n{table}")
        start, end = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
        page = re.sub(f"(?s){start}.*?{end}", start + table + end, page)
    PAGE.write_text(page)
    PAGE.with_suffix(".svg").write_text(chart.draw(summary.chart_panels(results)))


if __name__ == "__main__":
    main()
