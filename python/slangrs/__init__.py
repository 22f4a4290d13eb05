"""Slang kernels on PyTorch tensors and numpy arrays, with slangtorch's interface."""

from ._modules import (
    DiffTensorView,
    Module,
    SlangWarning,
    clearPersistentShaderCache,
    clearSessionShaderCache,
    clearShaderCaches,
    loadModule,
)
from ._native import VERSION, Function, Kernel, Launch, SlangError, TensorError

__version__ = VERSION

__all__ = [
    "DiffTensorView",
    "Function",
    "Kernel",
    "Launch",
    "Module",
    "SlangError",
    "SlangWarning",
    "TensorError",
    "clearPersistentShaderCache",
    "clearSessionShaderCache",
    "clearShaderCaches",
    "loadModule",
]
