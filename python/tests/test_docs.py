"""Runs the code of the manual's page."""

import re
import runpy
from pathlib import Path

import pytest
import torch

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.mark.skipif(not PAGE.exists(), reason="the manual is not beside the tests")
def test_the_first_example(tmp_path, monkeypatch):
    [slang], [python] = (
        re.findall(rf"(?s)```{name}\n(.*?)```", PAGE.read_text()) for name in ("slang", "python")
    )
    (tmp_path / "square.slang").write_text(slang)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(python)
    names = runpy.run_path("example.py")
    torch.testing.assert_close(names["y"], names["x"].detach() ** 2)
    torch.testing.assert_close(names["x"].grad, 2 * names["x"].detach())
