"""`loadModule`."""

import copy
import os
import pickle
from pathlib import Path

import pytest

import slangrs

ANSWER = "[TorchEntryPoint] int answer() { return ANSWER; }"


def test_a_change_to_a_source_or_an_import_is_picked_up(tmp_path):
    main, near, far = tmp_path / "main.slang", tmp_path / "part.slang", tmp_path / "far" / "part.slang"
    far.parent.mkdir()
    main.write_text("import part;\n" + ANSWER)
    far.write_text("static const int ANSWER = 1;")

    def load():
        return slangrs.loadModule(main, includePaths=[far.parent])

    first = load()
    assert load() is first and first.answer() == 1
    # Neither the size nor the time shows this change.
    stamp = far.stat()
    far.write_text("static const int ANSWER = 2;")
    os.utime(far, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert load().answer() == 2
    near.write_text("static const int ANSWER = 3;")
    assert (load().answer(), first.answer()) == (3, 1)


def test_a_derivative_is_that_of_the_text_that_was_loaded(load, tmp_path):
    module = load("[CUDAKernel] [Differentiable] void k(DiffTensorView x) {}")
    (tmp_path / "main.slang").unlink()
    assert repr(module.k.bwd) == "<Slang kernel k(DiffTensorView<float> x)>"


def test_macros(load):
    assert load(ANSWER, defines={"ANSWER": 42}).answer() == 42
    assert load(ANSWER, extraSlangFlags=["-O3", "-D", "ANSWER=7"]).answer() == 7
    with pytest.raises(TypeError, match="go in a list"):
        load(ANSWER, includePaths="shaders")
    with pytest.raises(ValueError, match="but not '-target'"):
        load(ANSWER, extraSlangFlags=["-target", "spirv"])


def test_errors_have_their_place(load, tmp_path):
    with pytest.raises(slangrs.SlangError, match=r"(?s)cannot find `ANSWER`.*main.slang:1:"):
        load(ANSWER)
    with pytest.raises(slangrs.SlangError, match="a kernel reaches host-only code"):
        load("[CUDAKernel] void k(TensorView<float> t) { t[0] = float(Clock.seconds()); }")
    with pytest.raises(slangrs.SlangError, match="cannot read .*missing.slang"):
        slangrs.loadModule(tmp_path / "missing.slang")
    with pytest.raises(AttributeError, match="no `anwser`; its kernels and functions are: answer"):
        _ = load(ANSWER, defines={"ANSWER": 1}).anwser


def test_the_caches_can_be_cleared(load):
    first = load(ANSWER, defines={"ANSWER": 1})
    slangrs.clearSessionShaderCache()
    assert load(ANSWER, defines={"ANSWER": 1}) is not first


def test_clearing_the_disk_removes_only_compiled_kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("SLANG_CACHE_DIR", str(tmp_path))
    folder = tmp_path / "compiled"
    folder.mkdir(mode=0o700)
    for name in ("notes.txt", f"slang_{'0' * 32}.so"):
        (folder / name).touch()
    slangrs.clearPersistentShaderCache()
    assert os.listdir(folder) == ["notes.txt"]


def test_modules_and_their_members_can_be_copied_and_pickled(load, derivatives):
    module = load(ANSWER, defines={"ANSWER": 3})
    held = [module, module.answer, derivatives.cube.bwd]
    assert copy.deepcopy(held) == held
    stored = pickle.dumps(held)
    slangrs.clearSessionShaderCache()
    again, answer, backward = pickle.loads(stored)
    assert (again.answer(), answer()) == (3, 3)
    assert (
        backward
        is slangrs.loadModule(Path(__file__).with_name("derivatives.slang"), cudaFastMath=False).cube.bwd
    )
