"""Reads a kernel's TOML manifest."""

import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Fill = Literal["zero", "uniform", "modulo", "ascending"]


@dataclass(frozen=True)
class Scalar:
    name: str
    type: str
    value: int | float


@dataclass(frozen=True)
class Buffer:
    name: str
    type: str
    length: int
    fill: Fill
    seed: int
    low: float
    span: float
    modulus: int

    @property
    def lanes(self) -> int:
        return 4 if self.type == "float4" else 1


@dataclass(frozen=True)
class Kernel:
    """One kernel at one size. `grid` counts threads."""

    source: Path
    entry: str
    grid: tuple[int, ...]
    group: tuple[int, ...]
    params: tuple[Scalar | Buffer, ...]
    output: Buffer
    rezero: bool
    tolerance: float
    checksum: float | None

    @property
    def buffers(self) -> list[Buffer]:
        return [param for param in self.params if isinstance(param, Buffer)]

    @property
    def group_counts(self) -> list[int]:
        return [threads // size for threads, size in zip(self.grid, self.group, strict=True)]


def _param(position: int, table: dict[str, Any]) -> Scalar | Buffer:
    name = table["name"]
    if "scalar" in table:
        return Scalar(name, table["scalar"], table["value"])
    low, high = table.get("range", (0.0, 1.0))
    # Scaling by a power of two is exact, so fused and unfused arithmetic fill alike.
    if math.frexp(high - low)[0] != 0.5:
        raise ValueError(f"{name}: the width of the range must be a power of two")
    seed = (position + 1) * 0x9E3779B9 % 2**32
    modulus = table.get("modulus", 1)
    return Buffer(name, table["buffer"], table["length"], table["fill"], seed, low, high - low, modulus)


def load(path: Path, size: str) -> Kernel:
    manifest = tomllib.loads(path.read_text())
    sized = manifest[size]
    source = path.with_suffix(".slang")
    attribute = re.search(r"\[numthreads\((\d+), *(\d+), *(\d+)\)\]", source.read_text())
    if attribute is None:
        raise ValueError(f"{source}: no [numthreads] with three literal sizes")
    group = tuple(map(int, attribute.groups()))
    if any(threads % extent for threads, extent in zip(sized["grid"], group, strict=True)):
        raise ValueError(f"{path}: the grid is not a multiple of the group size")
    params = tuple(_param(i, table) for i, table in enumerate(sized["params"]))
    buffers = {param.name: param for param in params if isinstance(param, Buffer)}
    return Kernel(
        source=source,
        entry=manifest["entry"],
        grid=tuple(sized["grid"]),
        group=group,
        params=params,
        output=buffers[manifest["output"]],
        rezero=manifest["rezero"],
        tolerance=manifest["tolerance"],
        checksum=sized.get("checksum"),
    )
