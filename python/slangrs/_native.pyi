from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias, final

import torch

_Shape: TypeAlias = int | Sequence[int]
_ShapeRule: TypeAlias = str | _Shape | Callable[[Any], _Shape]

VERSION: str

class SlangError(RuntimeError):
    """Slang code failed to compile, or failed as it ran."""

class TensorError(RuntimeError):
    """A tensor does not suit its parameter."""

@final
class Launch:
    """A kernel and its arguments."""

    def launch(self, threads: _Shape) -> None:
        """Runs exactly this many threads along up to three axes, in blocks of a size that suits them."""

    def launchRaw(self, blockSize: _Shape, gridSize: _Shape) -> None:
        """Runs `gridSize` blocks of `blockSize` threads."""

    def launchTotal(self, *args: Any, **kwargs: Any) -> NoReturn: ...
    def autoLaunch(self, *args: Any, **kwargs: Any) -> NoReturn: ...

@final
class Kernel:
    """A `[CUDAKernel]` function or a compute entry point."""

    def __call__(self, **arguments: Any) -> Launch: ...
    @property
    def name(self) -> str: ...
    @property
    def fwd(self) -> Kernel:
        """Its forward derivative."""

    @property
    def bwd(self) -> Kernel:
        """Its backward derivative."""

    def autograd(
        self,
        *,
        outputs: Mapping[str, _ShapeRule],
        threads: _ShapeRule,
        blockSize: Sequence[int] | None = None,
    ) -> type[torch.autograd.Function]:
        """A function whose `apply` takes the other parameters in their order, and gives the outputs.

        A shape is a tuple, the name of a tensor that has it, or a function of an object that has the
        arguments as attributes.
        """

    def _parameters(self) -> list[str]: ...
    def _resources(self) -> list[tuple[str, str, str, bool, bool]]: ...

@final
class Function:
    """A `[TorchEntryPoint]` function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

@final
class Program:
    def __new__(
        cls, path: str, defines: list[tuple[str, str]], include_paths: list[str], cuda_flags: list[str]
    ) -> Program: ...
    @property
    def members(self) -> dict[str, Kernel | Function]: ...
    @property
    def warnings(self) -> str: ...
    def is_current(self) -> bool: ...
    def recipe(self) -> tuple[Callable[..., Any], tuple[Any, ...]]: ...
    def structs(self) -> list[tuple[str, list[str]]]: ...

def clear_cache() -> None: ...
