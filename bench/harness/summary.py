"""Turns the results of `sections` into ratios, as tables and as the chart's bars."""

from collections.abc import Iterable
from statistics import geometric_mean
from typing import Any

from .chart import Panel
from .table import format_table

Results = dict[str, Any]

WITH_BARRIERS = ("histogram", "matmul_tiled", "reduce")
SIZES = ("large", "small")


def _times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 3 else f"{ratio:.2f}x"


def _spread(ratios: Iterable[float]) -> list[str]:
    ratios = list(ratios)
    return [_times(geometric_mean(ratios)), _times(min(ratios)) if len(ratios) > 1 else ""]


def _speedups(results: Results, device: str, size: str, peer: str) -> dict[str, float]:
    theirs = results["wgpu" if peer in ("lavapipe", "cubecl") else "cpu"][size]
    ours = results[device][size]
    return {kernel: row[peer] / ours[kernel]["product"] for kernel, row in theirs.items() if peer in row}


def _kernel_rows(results: Results) -> Iterable[list[str]]:
    for label, device, peer, title, barriers in [
        ("8 kernels without barriers", "cpu", "ispc", "ISPC", {False}),
        ("3 kernels with barriers", "cpu", "lavapipe", "lavapipe", {True}),
        ("8 kernels without barriers", "cpu", "slangc", "slangc's C++", {False}),
        ("11 kernels", "wgpu", "lavapipe", "slangc's SPIR-V", {False, True}),
        ("8 of them", "wgpu", "cubecl", "CubeCL", {False, True}),
    ]:
        for size in SIZES:
            ratios = _speedups(results, device, size, peer)
            chosen = [ratio for kernel, ratio in ratios.items() if (kernel in WITH_BARRIERS) in barriers]
            if chosen:
                yield [f"{label} on `{device}`, {size}", title, *_spread(chosen)]


def _compile_rows(results: Results) -> Iterable[list[str]]:
    for label, prefix, unit in [
        ("Compiling the kernels", "", "ms"),
        ("Compiling the kernels, peak memory", "", "mib"),
        ("Compiling 2,000 lines", "lines2000", "ms"),
        ("Compiling 20,000 lines", "lines20000", "ms"),
    ]:
        ratios = [
            costs["slangc"][unit] / costs["product"][unit]
            for name, costs in results["compiling"].items()
            if (name.split("_")[0] if name.startswith("lines") else "") == prefix and "slangc" in costs
        ]
        yield [label, "slangc", *_spread(ratios)]
    growth = [10 * short / long for short, long in results["growth"].values()]
    yield ["Compiling 200,000 lines", "ten times 20,000 lines", *_spread(growth)]


def _program_rows(programs: Results) -> Iterable[list[str]]:
    launches = programs["small_launches"]
    for peer, title in [("submit_each", "wgpu, one submit each"), ("one_pass", "wgpu, batched by hand")]:
        yield ["1,000 small launches on `wgpu`", title, *_spread([launches[peer] / launches["slang"]])]
    for device, times in programs["fusion"].items():
        ratio = times["with_waits"] / times["slang"]
        yield [f"Four launches in a row on `{device}`", "`device.wait()` between them", *_spread([ratio])]
    for size in SIZES:
        ratios = [times["rust"] / times["slang"] for times in programs["host_loops"][size].values()]
        yield [f"3 host loops over a buffer, {size}", "Rust over a slice", *_spread(ratios)]


def _kernel_table(results: Results, size: str) -> str:
    columns = [
        ("cpu", "product"),
        ("cpu", "ispc"),
        ("cpu", "slangc"),
        ("wgpu", "product"),
        ("wgpu", "lavapipe"),
    ]
    scale, unit = (1, "ms") if size == "large" else (1000, "µs")
    rows = []
    for kernel in results["cpu"][size]:
        times = [results[device][size][kernel].get(peer) for device, peer in columns]
        rows.append([kernel, *(f"{time * scale:,.1f}" if time else "n/a" for time in times)])
    header = [f"{size.capitalize()}, in {unit}", "`cpu`", "ISPC", "slangc's C++", "`wgpu`", "slangc's SPIR-V"]
    return format_table(header, rows)


def _feature_table(times: Results) -> str:
    rows = []
    for size, threads in [("small", 128**2), ("large", 1536**2)]:
        for feature in times["cli"][size]:
            pairs = [times[interface][size][feature] for interface in ("cli", "rust", "cpp")]
            seconds = [launch for launch, _ in pairs] + [loop for _, loop in pairs]
            rows.append([f"{feature}, {size}", *(f"{time * 1e9 / threads:.2f}" for time in seconds)])
    header = ["Nanoseconds a thread", "Launch: `run`", "Rust", "C++", "Host loop: `run`", "Rust", "C++"]
    return format_table(header, rows)


def tables(results: Results) -> dict[str, str]:
    rows = [*_kernel_rows(results), *_compile_rows(results), *_program_rows(results["programs"])]
    first, second = results["rerun"]
    reruns = f"`cargo slang run` calls rustc {first} times for a new program, and {second} times for an unchanged one."
    return {
        "summary": format_table(["What", "Against", "Mean", "Worst"], rows) + f"\n\n{reruns}",
        "examples": results["examples"],
        "features": _feature_table(results["features"]),
        "kernels": "\n\n".join(_kernel_table(results, size) for size in SIZES),
    }


def chart_panels(results: Results) -> list[Panel]:
    return [
        Panel(title, _speedups(results, device, "large", peer))
        for title, device, peer in [
            ("cpu, against hand-written ISPC", "cpu", "ispc"),
            ("cpu, against slangc's C++", "cpu", "slangc"),
            ("wgpu, against slangc's SPIR-V", "wgpu", "lavapipe"),
        ]
    ]
