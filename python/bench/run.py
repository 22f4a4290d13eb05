"""Times the `slangrs` package beside eager PyTorch and beside slangtorch's calls of slangc (SLANGC).

Each figure is the best of several runs, and the two sides of a ratio take turns.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import slangrs

SOURCE = Path(__file__).with_name("kernels.slang")

Work = Callable[[], object]

clock: Callable[[], float] = time.perf_counter


def processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best(device: str, *works: Work, budget: float = 0.6) -> list[float]:
    """The seconds that one call of each takes."""

    def seconds(work: Work, count: int) -> float:
        started = clock()
        for _ in range(count):
            work()
        if device == "cuda":
            torch.cuda.synchronize()
        return (clock() - started) / count

    for work in works:
        seconds(work, 1)
    counts = [max(1, min(2000, int(0.01 / seconds(work, 1)))) for work in works]
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + budget
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append([seconds(work, count) for work, count in zip(works, counts, strict=True)])
    return [min(times) for times in zip(*rounds, strict=True)]


def show(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.4g} ms"


def row(name: str, own: float, peer: str = "", other: float | None = None) -> None:
    beside = f"{peer} | {show(other)} | {other / own:.3g}x" if other else "| |"
    print(f"| {name} | {show(own)} | {beside} |", flush=True)


def load_afresh() -> Any:
    slangrs.clearSessionShaderCache()
    return slangrs.loadModule(SOURCE)


def time_loading(device: str, scratch: str) -> None:
    def slangc() -> None:
        for target, output in (("torch-binding", "out.cpp"), ("cuda", "out.cu")):
            flags = ["-target", target, "-o", output, "-depfile", "out.d", "-ignore-capabilities"]
            subprocess.run([os.environ["SLANGC"], SOURCE.resolve(), *flags], cwd=scratch, check=True)

    def launch() -> None:
        load_afresh().six(a=values, b=values, result=values).launch(1)

    def launch_cold() -> None:
        slangrs.clearPersistentShaderCache()
        launch()

    values = torch.zeros(1, device=device)
    peer = [slangc] if "SLANGC" in os.environ else []
    first, cold, cached, *calls = best(device, load_afresh, launch_cold, launch, *peer)
    for name, own in (
        ("first `loadModule`", first),
        ("the same and a launch, with an empty cache", cold),
        ("the same with the cache on disk", cached),
    ):
        row(name, own, "two calls of slangc", *calls)
    first, second = best("cpu", load_afresh, lambda: slangrs.loadModule(SOURCE))
    row("second `loadModule`", second, "the first", first)


def time_overhead(device: str, module: Any) -> None:
    a, b, result = torch.rand(3, 4, device=device)

    def launch() -> None:
        module.add(a=a, b=b, result=result).launchRaw(blockSize=(4, 1, 1), gridSize=(1, 1, 1))

    own, other = best(device, launch, lambda: torch.add(a, b))
    row("a call and `launchRaw`, 4 elements", own, "`torch.add`", other)


def eager(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a * b + a) * torch.exp(-b) - b


def time_six(device: str, kernel: Any, shape: tuple[int, ...]) -> None:
    a, b = torch.rand(2, *shape, device=device)

    def fused() -> torch.Tensor:
        result = torch.empty_like(a)
        kernel(a=a, b=b, result=result).launch(shape)
        return result

    torch.testing.assert_close(fused(), eager(a, b))
    own, other = best(device, fused, lambda: eager(a, b))
    row(f"six operations, {' by '.join(f'{size:,}' for size in shape)}", own, "eager", other)


def time_gradients(device: str, module: Any, count: int) -> None:
    inputs = [torch.rand(count, device=device, requires_grad=True) for _ in "ab"]
    seed = torch.rand(count, device=device)
    fused = module.six.autograd(outputs={"result": "a"}, threads="a").apply

    def gradients(function: Any) -> Work:
        return lambda: torch.autograd.grad(function(*inputs), inputs, seed)

    torch.testing.assert_close(gradients(fused)(), gradients(eager)())
    own, other = best(device, gradients(fused), gradients(eager))
    row(f"the same and its gradients, {count:,}", own, "eager", other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--largest", type=int, default=16_000_000, help="the most elements in a tensor")
    parser.add_argument("--one-core", action="store_true", help="use one thread and count processor time")
    arguments = parser.parse_args()
    if arguments.one_core:
        # Other work on the machine then changes little.
        global clock
        clock = processor_time
        torch.set_num_threads(1)
        os.environ["RAYON_NUM_THREADS"] = "1"
    device = arguments.device
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SLANG_CACHE_DIR"] = scratch
        print("| Measure | slangrs | Beside | Its time | Speed-up |\n|---|--:|---|--:|--:|")
        time_loading(device, scratch)
        module = slangrs.loadModule(SOURCE)
        time_overhead(device, module)
        counts = [count for count in (1_000, 50_000, 1_000_000, 16_000_000) if count <= arguments.largest]
        for count in counts:
            time_six(device, module.six, (count,))
        time_six(device, module.sixByRows, (counts[-1] // 1000, 1000))
        for count in counts[::2]:
            time_gradients(device, module, count)


if __name__ == "__main__":
    main()
