"""Prints run times, and each one's ratio to a baseline."""

from statistics import geometric_mean

from .results import Result
from .table import print_table

BEST = "best peer"


def _ratio(results: dict[str, Result], name: str, baseline: str) -> float | None:
    times = {peer: result.ms for peer, result in results.items() if result.ms is not None}
    base = times.pop(baseline, None)
    time = min(times.values(), default=None) if name == BEST else times.get(name)
    return time / base if time and base else None


def _mean(ratios: list[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio is not None]
    return f"{geometric_mean(known):.2f} (n={len(known)})" if known else "-"


def print_report(kernels: dict[str, dict[str, Result]], names: list[str]) -> None:
    """The baseline is the product, or else ISPC. A ratio above 1 means the baseline is faster."""
    baseline = next((name for name in ("product", "ispc") if name in names), names[0])
    others = [name for name in names if name != baseline]
    if baseline == "product" and others:
        others.append(BEST)

    rows = []
    for kernel, results in kernels.items():
        times = [f"{r.ms:.3f}" if r.ms else r.status for r in results.values()]
        ratios = [_ratio(results, name, baseline) for name in others]
        rows.append([kernel, *times, *(f"{r:.2f}" if r else "-" for r in ratios)])
    means = [_mean([_ratio(r, name, baseline) for r in kernels.values()]) for name in others]
    rows.append(["geomean", *[""] * len(names), *means])
    print_table(["kernel", *(f"{name} ms" for name in names), *(f"{o}/{baseline}" for o in others)], rows)

    for kernel, results in kernels.items():
        for name, result in results.items():
            if result.note:
                print(f"{kernel} on {name}: {result.note}")
