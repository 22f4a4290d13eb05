"""Peer: the ports in bench/cubecl, on CubeCL's wgpu runtime."""

import re
import tempfile
from pathlib import Path

import numpy as np

from . import data, tools
from .manifest import Buffer, Kernel
from .peer import Measurement


class CubeCl:
    def __init__(self) -> None:
        self.program = tools.find("CUBECL_BENCH", "slang-cubecl-bench")
        self.description = f"CubeCL on wgpu, {self.program}"

    def measure(self, kernel: Kernel, runs: int) -> Measurement:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for buffer in kernel.buffers:
                data.filled(buffer).tofile(folder / buffer.name)
            numbers = [runs, *kernel.group_counts, *kernel.group, kernel.params.index(kernel.output)]
            params = [folder / p.name if isinstance(p, Buffer) else str(p.value) for p in kernel.params]
            printed = tools.run(self.program, kernel.entry, *map(str, numbers), *params)
            output = np.fromfile(folder / kernel.output.name, data.DTYPES[kernel.output.type])
        seconds = re.search(r"^seconds (\S+)$", printed, re.MULTILINE)
        if seconds is None:
            raise tools.Failed("no time was printed")
        return Measurement(float(seconds[1]), data.checksum(output))
