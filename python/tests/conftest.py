import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch

import slangrs

HERE = Path(__file__).parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SLANG_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=os.environ.get("SLANGRS_TEST_DEVICES", "cpu").split(","))
def device(request):
    """Makes the device PyTorch's default."""
    with torch.device(request.param):
        yield request.param


@pytest.fixture(scope="session")
def kernels():
    return slangrs.loadModule(HERE / "kernels.slang")


@pytest.fixture(scope="session")
def derivatives():
    return slangrs.loadModule(HERE / "derivatives.slang", cudaFastMath=False)


@pytest.fixture
def load(tmp_path):
    """Loads source text."""

    def load(text, **options):
        (tmp_path / "main.slang").write_text(text)
        return slangrs.loadModule(tmp_path / "main.slang", **options)

    return load


@pytest.fixture
def script(tmp_path):
    """Runs Python in a process of its own, with `np` and the module `kernels`, and gives all that it printed."""

    def script(text, **environment):
        start = (
            f"import numpy as np, slangrs\nkernels = slangrs.loadModule({str(HERE / 'kernels.slang')!r})\n"
        )
        done = subprocess.run(
            [sys.executable, "-c", start + textwrap.dedent(text)],
            env=os.environ | environment,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return script
