"""The measurements behind the table. Each takes the folder of release binaries, and gives JSON data."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import large_module, process_cost, tools

BENCH = Path(__file__).resolve().parent.parent
LAUNCHES = {"large": 10, "small": 100}
# OpenMP threads that sleep slow a small launch, and those that spin lose whole time slices on a busy
# machine. So each peer gets the better of both, in a process of its own.
WAIT_POLICIES = ("active", "passive")


def _script(name: str, *arguments: str | Path) -> Any:
    with tempfile.NamedTemporaryFile("r") as output:
        command = [sys.executable, BENCH / name, *arguments, "--json", output.name]
        subprocess.run(command, check=True)
        return json.load(output)


def _kernel_times(
    binaries: Path, size: str, turns: list[list[str]], policies: Sequence[str]
) -> dict[str, dict[str, float]]:
    """The least milliseconds of each kernel on each peer. A turn's arguments may name the product `{}`."""
    times: dict[str, dict[str, float]] = {}
    for policy, turn in itertools.product(policies, turns):
        os.environ["OMP_WAIT_POLICY"] = policy
        arguments = [argument.format(binaries / "cargo-slang") for argument in turn]
        record = _script(
            "compare.py", BENCH / "kernels", f"--size={size}", f"--runs={LAUNCHES[size]}", *arguments
        )
        for kernel, row in record["kernels"].items():
            for peer, result in row.items():
                # slangc cannot compile a barrier to C++, and some kernels have no port to CubeCL.
                if peer in ("slangc", "cubecl") and result["status"] == "n/a":
                    continue
                if result["status"] != "ok":
                    raise tools.Failed(f"{kernel} on {peer}: {result['note']}")
                known = times.setdefault(kernel, {})
                known[peer] = min(result["ms"], known.get(peer, result["ms"]))
    return times


def cpu(binaries: Path) -> Any:
    turns = [["--peers=slangc"], ["--peers=ispc"], ["--peers", "--product={}"]]
    return {size: _kernel_times(binaries, size, turns, WAIT_POLICIES) for size in LAUNCHES}


def wgpu(binaries: Path) -> Any:
    # In one process, so that both get the same settings of the driver.
    peers = {"large": ["lavapipe", "cubecl"], "small": ["lavapipe"]}
    turns = {size: [["--peers", *peers[size], "--product={}", "--device=wgpu"]] for size in LAUNCHES}
    return {size: _kernel_times(binaries, size, turns[size], ["passive"]) for size in LAUNCHES}


def compiling(binaries: Path) -> Any:
    product = f"--product={binaries / 'cargo-slang'}"
    with tempfile.TemporaryDirectory() as no_kernels:
        modules = _script("compile_time.py", no_kernels, product, "--runs=1")
    return _script("compile_time.py", product, "--lines") | modules


def growth(binaries: Path) -> Any:
    """For each shape of module and each target, the milliseconds for 20,000 and for 200,000 lines."""
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch) / "module.slang", Path(scratch) / "output"
        for entries in (1, 50):
            for lines in (20_000, 200_000):
                source.write_text(large_module.generate(lines, entries))
                for target in ("spirv", "wgsl", "cuda"):
                    command: list[str | Path] = [binaries / "cargo-slang", "compile", source]
                    cost = process_cost.measure([*command, "-target", target, "-o", output], 1)
                    times.setdefault(f"entries{entries}, {target}", []).append(cost.ms)
    return times


def programs(binaries: Path) -> Any:
    environment = dict(os.environ)
    if driver := environment.get("LAVAPIPE_ICD"):
        environment["VK_DRIVER_FILES"] = driver
    return json.loads(subprocess.check_output([binaries / "slang-program-bench"], env=environment))


def features(binaries: Path) -> Any:
    """For each interface, size and feature of features.slang, the seconds of a launch and of a host loop."""
    source, slang = BENCH / "programs" / "src" / "features.slang", binaries / "cargo-slang"
    times: dict[str, dict[str, dict[str, list[float]]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        code, program = Path(scratch) / "features.cpp", Path(scratch) / "features"
        tools.run(slang, "compile", source, "-target", "cpp", "-target", "cpu", "-heterogeneous", "-o", code)
        runtime = ["-I", str(BENCH.parent / "runtime" / "include"), f"-L{binaries}", f"-Wl,-rpath,{binaries}"]
        tools.run(tools.find("CXX", "g++"), "-O2", code, *runtime, "-lslang_runtime", "-o", program)
        commands: dict[str, list[str | Path]] = {
            "cli": [slang, "run", source],
            "rust": [binaries / "slang-program-bench", "features"],
            "cpp": [program],
        }
        for interface, command in [*commands.items()] * 2:
            printed = subprocess.check_output(command, env=os.environ | {"SLANG_DEVICE": "cpu"}, text=True)
            for feature, size, *seconds in map(str.split, printed.splitlines()):
                known = times.setdefault(interface, {}).setdefault(size, {})
                pair = [float(text) for text in seconds]
                known[feature] = list(map(min, pair, known.get(feature, pair)))
    return times


def examples(binaries: Path) -> Any:
    """A table that is ready for the page."""
    return tools.run(binaries / "slang-example-bench", "cpu").strip()


def rerun(binaries: Path) -> Any:
    """Counts the calls of rustc in a first and in a second `cargo slang run`."""
    with tempfile.TemporaryDirectory() as scratch:
        wrapper, log = Path(scratch) / "rustc", Path(scratch) / "calls"
        wrapper.write_text(f'#!/bin/sh\necho call >> "{log}"\nexec "{tools.find("RUSTC", "rustc")}" "$@"\n')
        wrapper.chmod(0o700)
        environment = os.environ | {"RUSTC": str(wrapper), "SLANG_CACHE_DIR": scratch, "SLANG_DEVICE": "cpu"}
        program = BENCH.parent / "tests" / "host" / "fusion.slang"
        counts = []
        for _ in range(2):
            log.write_text("")
            subprocess.check_output([binaries / "cargo-slang", "run", program], env=environment)
            counts.append(len(log.read_text().splitlines()))
    return counts


ALL: dict[str, Callable[[Path], Any]] = {
    section.__name__: section
    for section in (cpu, wgpu, programs, features, examples, rerun, compiling, growth)
}
