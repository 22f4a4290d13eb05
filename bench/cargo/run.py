#!/usr/bin/env python3
"""Times Slang in a cargo build: a build with no change, a one-line kernel edit, and kernels in the dev profile.

SLANGC names the slangc to compare with. `--no-release` leaves the last part out.
"""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CRATE = REPOSITORY / "target" / "bench-cargo"
KERNELS = sorted((REPOSITORY / "bench" / "kernels").glob("*.slang"))
ROUNDS = 3
ENVIRONMENT = {"CARGO_PROFILE_DEV_DEBUG": "false", **os.environ}

MANIFEST = f"""
[workspace]
[package]
name = "bench-cargo"
edition = "2024"
[dependencies]
slang-runtime = {{ path = '{REPOSITORY / "runtime"}', default-features = false, features = ["cpu"] }}
[build-dependencies]
slang-build = {{ path = '{REPOSITORY / "build-support"}' }}
# As `cargo slang new` writes it.
[profile.dev.package.slang-runtime]
opt-level = 3
"""

# It notes how cargo starts it, so that it can be timed alone.
BUILD_SCRIPT = """
fn main() {
    let variables: String = std::env::vars().map(|(name, value)| format!("{name}={value}\\0")).collect();
    let own = std::env::current_exe().unwrap();
    std::fs::write("started.txt", format!("{}\\0{variables}", own.display())).unwrap();
    slang_build::build();
}
"""


def cost(commands: list[list[str]], environment: dict[str, str] = ENVIRONMENT) -> tuple[float, float]:
    """The processor time and the wall time of some commands, in seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    for command in commands:
        done = subprocess.run(
            command, cwd=CRATE, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode != 0 or "cargo::error" in done.stdout:
            sys.exit(done.stdout + done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - started


def prepare() -> None:
    (CRATE / "src").mkdir(parents=True, exist_ok=True)
    (CRATE / "Cargo.toml").write_text(MANIFEST)
    (CRATE / "build.rs").write_text(BUILD_SCRIPT)
    shutil.copy(REPOSITORY / "Cargo.lock", CRATE)
    for source in [*KERNELS, Path(__file__).with_name("main.rs")]:
        shutil.copy(source, CRATE / "src")
    cost([["cargo", "build"]])


def edit(kernel: Path) -> None:
    """Adds a line that changes the machine code, and that no earlier run has compiled."""
    line = f"if (id.x == {time.time_ns() % 10**9}) return;"
    text, count = re.subn(rf"(void {kernel.stem}\([^{{]*\{{)", rf"\1 {line}", kernel.read_text())
    assert count == 1, kernel
    (CRATE / "src" / kernel.name).write_text(text)


def time_builds() -> None:
    script, *variables = (CRATE / "started.txt").read_text().split("\0")[:-1]
    environment = dict(variable.split("=", 1) for variable in variables)
    started = (CRATE / "started.txt").stat().st_mtime_ns
    cost([["cargo", "build"]])
    print(
        "no change: the build script",
        "ran" if (CRATE / "started.txt").stat().st_mtime_ns != started else "did not run",
    )
    print(f"only Rust changed: {min(cost([[script]], environment) for _ in range(ROUNDS))[0]:.3f} s")

    print(f"\n{'one-line edit, seconds':24}{'ours':>7}{'theirs':>8}{'ratio':>7}{'wall ratio':>12}")
    ratios = []
    for kernel in KERNELS:
        ours, theirs = [], []
        slangc = [
            os.environ["SLANGC"],
            f"src/{kernel.name}",
            "-target",
            "cpp",
            "-entry",
            kernel.stem,
            "-o",
            "peer.cpp",
        ]
        if subprocess.run(slangc, cwd=CRATE, capture_output=True, check=False).returncode != 0:
            print(f"{kernel.stem:24}slangc cannot compile it for the CPU")
            continue
        for _ in range(ROUNDS):
            edit(kernel)
            ours.append(cost([[script]], environment))
            theirs.append(cost([slangc, ["g++", "-O3", "-w", "-c", "peer.cpp"]]))
        (own, own_wall), (peer, peer_wall) = (
            [min(column) for column in zip(*side, strict=True)] for side in (ours, theirs)
        )
        ratios.append(own / peer)
        print(
            f"{kernel.stem:24}{own:7.2f}{peer:8.2f}{own / peer:7.2f}{own_wall / peer_wall:12.2f}", flush=True
        )
    print(f"{'geometric mean':39}{statistics.geometric_mean(ratios):7.2f}")


def time_kernels() -> None:
    programs = []
    for profile in ["dev", "release"]:
        command = ["cargo", "build", "--quiet", "--profile", profile, "--message-format", "json"]
        lines = subprocess.check_output(command, cwd=CRATE, env=ENVIRONMENT, text=True).splitlines()
        programs += [path for line in lines if (path := json.loads(line).get("executable"))]
    # On one thread, the time does not depend on what else the machine is doing with the others.
    alone = {**ENVIRONMENT, "RAYON_NUM_THREADS": "1"}
    best: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        for side, program in enumerate(programs):
            for line in subprocess.check_output([program], env=alone, text=True).splitlines():
                case, seconds = line.split(": ")
                times = best.setdefault(case, [float("inf")] * 2)
                times[side] = min(times[side], float(seconds))
    print(f"\n{'launch, microseconds':24}{'dev':>10}{'release':>10}{'ratio':>7}")
    for case, (dev, release) in best.items():
        print(f"{case:24}{dev * 1e6:10.1f}{release * 1e6:10.1f}{dev / release:7.2f}")


if __name__ == "__main__":
    prepare()
    time_builds()
    if "--no-release" not in sys.argv:
        prepare()
        time_kernels()
