"""Runs the code of the manual's page."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.mark.skipif(not PAGE.exists(), reason="the manual is not beside the tests")
def test_the_first_example(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    [slang], [python] = (
        re.findall(rf"(?s)```{name}\n(.*?)```", PAGE.read_text()) for name in ("slang", "python")
    )
    (tmp_path / "square.slang").write_text(slang)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(python, names)
    torch.testing.assert_close(names["y"], names["x"].detach() ** 2)
    torch.testing.assert_close(names["x"].grad, 2 * names["x"].detach())
