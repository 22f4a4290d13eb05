"""Peer: Slang's SPIR-V on lavapipe, Mesa's Vulkan driver for CPUs, driven by slangpy."""

import importlib
import os
import time
from typing import Any

from . import data, tools
from .manifest import Kernel, Scalar
from .peer import Measurement


class Lavapipe:
    def __init__(self) -> None:
        if icd := os.environ.get("LAVAPIPE_ICD"):
            os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = icd
        if tools.has_avx512():
            # lavapipe stops at 256 bits unless asked, and is faster at 512.
            os.environ.setdefault("LP_NATIVE_VECTOR_WIDTH", "512")
        try:
            self.spy: Any = importlib.import_module("slangpy")
            vulkan = self.spy.DeviceType.vulkan
            adapters = [a for a in self.spy.Device.enumerate_adapters(vulkan) if "llvmpipe" in a.name]
            if not adapters:
                raise tools.NotInstalled("no lavapipe driver found; set LAVAPIPE_ICD")
            self.device = self.spy.Device(type=vulkan, adapter_luid=adapters[0].luid)
        except (ImportError, RuntimeError) as error:
            raise tools.NotInstalled(str(error)) from error
        self.description = f"{self.device.info.adapter_name}, Slang {self.spy.SLANG_BUILD_TAG}"

    def measure(self, kernel: Kernel, runs: int) -> Measurement:
        try:
            return self._measure(kernel, runs)
        except (RuntimeError, self.spy.SlangCompileError) as error:
            raise tools.Failed(str(error).strip().splitlines()[0]) from error

    def _measure(self, kernel: Kernel, runs: int) -> Measurement:
        device = self.device
        module = device.load_module_from_source(kernel.entry, kernel.source.read_text())
        program = device.link_program([module], [module.entry_point(kernel.entry)])
        compute = device.create_compute_kernel(program)

        usage = self.spy.BufferUsage.shader_resource | self.spy.BufferUsage.unordered_access
        arguments: dict[str, Any] = {
            param.name: param.value
            if isinstance(param, Scalar)
            else device.create_buffer(usage=usage, data=data.filled(param))
            for param in kernel.params
        }
        output = arguments[kernel.output.name]

        times = []
        for _ in range(runs):
            if kernel.rezero:
                output.copy_from_numpy(data.filled(kernel.output))
            encoder = device.create_command_encoder()
            compute.dispatch(thread_count=kernel.grid, command_encoder=encoder, **arguments)
            commands = encoder.finish()
            device.wait()
            start = time.perf_counter()
            device.submit_command_buffer(commands)
            device.wait()
            times.append(time.perf_counter() - start)
        result = output.to_numpy().view(data.DTYPES[kernel.output.type])
        return Measurement(min(times), data.checksum(result))
