"""Loads source files, and remembers them until they change."""

import os
import warnings
from collections import namedtuple
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from . import _native

Path = str | os.PathLike[str]


class SlangWarning(UserWarning):
    """The compiler's warnings about a file."""


class DiffTensorView(NamedTuple):
    """A tensor, and the one that holds its derivatives."""

    value: Any
    grad: Any = None


class Module:
    """The kernels, `[TorchEntryPoint]` functions and structs of a file, as attributes."""

    def __init__(self, program: _native.Program) -> None:
        members = vars(self)
        members["DiffTensorView"] = DiffTensorView
        members.update(program.members)
        self.__program = program

    def __deepcopy__(self, memo: object) -> "Module":
        """A module never changes, so copies of a model that holds one may share it."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self.__program.recipe()

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *(name for name, _ in self.__program.structs() if name.isidentifier())}

    def __repr__(self) -> str:
        return f"<Slang module with {', '.join(self.__program.members) or 'no kernels'}>"

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_Module"):
            # Making a class takes longer than compiling a small file, so only those in use are made.
            for struct, fields in self.__program.structs():
                if struct == name:
                    return vars(self).setdefault(name, namedtuple(name, fields, rename=True))
            known = ", ".join(self.__program.members) or "none"
            raise AttributeError(f"the module has no `{name}`; its kernels and functions are: {known}")
        raise AttributeError(name)


_loaded: dict[object, tuple[_native.Program, Module]] = {}

# These change nothing in what a kernel computes.
_IDLE_FLAGS = ("-O", "-g", "-ignore-capabilities")


def loadModule(
    fileName: Path,
    skipSlang: object = None,
    verbose: bool = False,
    defines: Mapping[str, object] | None = None,
    includePaths: Iterable[Path] = (),
    skipNinjaCheck: bool = False,
    slangGenLineInfo: bool = True,
    cudaFastMath: bool = True,
    cudaGenLineInfo: bool = True,
    extraSlangFlags: Iterable[str] = (),
    extraCudaFlags: Iterable[str] = (),
) -> Module:
    """Checks a file, and gives its kernels. Each is compiled at its first launch.

    A second call gives the same module, unless the file or one that it imports has changed.
    `skipSlang`, `skipNinjaCheck` and `slangGenLineInfo` have no effect.
    """
    for option in (includePaths, extraSlangFlags, extraCudaFlags):
        if isinstance(option, str):
            raise TypeError(f"paths and flags go in a list, such as [{option!r}]")
    macros = [(name, _macro_text(value)) for name, value in defines.items()] if defines else []
    folders = [os.path.abspath(folder) for folder in includePaths]
    flags = iter(extraSlangFlags)
    for flag in flags:
        if flag.startswith("-D"):
            name, is_given, value = (flag[2:] or next(flags, "")).partition("=")
            macros.append((name, value if is_given else "1"))
        elif flag.startswith("-I"):
            folders.append(os.path.abspath(flag[2:] or next(flags, "")))
        elif not flag.startswith(_IDLE_FLAGS):
            raise ValueError(f"extraSlangFlags takes -D, -I, {', '.join(_IDLE_FLAGS)}, but not {flag!r}")
    # NVRTC always optimizes, and refuses to be told so.
    cuda_flags = [flag for flag in extraCudaFlags if not flag.startswith("-O")]
    cuda_flags += ["--use_fast_math"] * cudaFastMath + ["--generate-line-info"] * cudaGenLineInfo

    return _load(os.path.abspath(fileName), macros, folders, cuda_flags, verbose)


def _load(
    path: str, macros: list[tuple[str, str]], folders: list[str], cuda_flags: list[str], verbose: bool
) -> Module:
    key = (path, tuple(macros), tuple(folders), tuple(cuda_flags))
    known = _loaded.get(key)
    is_current = known is not None and known[0].is_current()
    if verbose:
        print(f"slangrs: {path} is {'unchanged' if is_current else 'being loaded'}")
    if known is None or not is_current:
        program = _native.Program(path, macros, folders, cuda_flags)
        if program.warnings:
            warnings.warn("\n" + program.warnings, SlangWarning, stacklevel=3)
        known = _loaded[key] = (program, Module(program))
    return known[1]


def _restore(
    path: str, macros: list[tuple[str, str]], folders: list[str], cuda_flags: list[str], attributes: list[str]
) -> Any:
    """What `pickle` calls, so stored files have this name."""
    return reduce(getattr, attributes, _load(path, macros, folders, cuda_flags, verbose=False))


def _macro_text(value: object) -> str:
    if value is None:
        return "1"
    return str(int(value) if isinstance(value, bool) else value)


def clearSessionShaderCache() -> None:
    """Makes the next `loadModule` start from the source."""
    _loaded.clear()


def clearPersistentShaderCache() -> None:
    """Removes the compiled kernels from the disk. `cargo slang run` shares that cache."""
    _native.clear_cache()


def clearShaderCaches() -> None:
    clearSessionShaderCache()
    clearPersistentShaderCache()
