"""The way to a GPU, without one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MOCK = Path(__file__).parents[2] / "cli" / "tests" / "cuda"


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("c++") or not MOCK.exists(),
    reason="the mock driver needs Linux, a C++ compiler and the repository",
)
def test_launches_go_to_the_tensors_gpu_and_stream(script, tmp_path):
    flags = ["-std=c++17", "-shared", "-fPIC", "-pthread"]
    subprocess.run(["c++", *flags, MOCK / "mock_cuda.cpp", "-o", tmp_path / "libcuda.so.1"], check=True)
    shutil.copy(tmp_path / "libcuda.so.1", tmp_path / "libnvrtc.so.13")
    trace = script(
        f"import runpy; runpy.run_path({str(Path(__file__).with_name('on_mock_gpu.py'))!r})",
        **dict.fromkeys(
            ["LD_LIBRARY_PATH", "SLANG_NVRTC", "SLANG_CACHE_DIR", "MOCK_CUDA_FOLDER"], str(tmp_path)
        ),
        MOCK_CUDA_HEADER=str(MOCK / "cuda_on_host.h"),
        MOCK_CUDA_TRACE="1",
    )
    first = ["function slang_kernel", "stream 0xa0", "function slang_kernel_aliased", "stream 0xa1"]
    assert trace.splitlines()[:4] == first
