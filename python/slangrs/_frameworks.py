"""What the native code needs of PyTorch and numpy beyond DLPack. Neither is imported until it is used."""

import os
import sys
from typing import Any


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def current_stream(ordinal: int) -> int:
    import torch

    return int(torch.cuda.current_stream(ordinal).cuda_stream)


def synchronize(ordinal: int) -> None:
    import torch

    torch.cuda.current_stream(ordinal).synchronize()


def default_tensor() -> Any:
    """Stands for the device of a call that has no tensors."""
    import torch

    return torch.empty(0, device="cuda" if torch.cuda.is_available() else "cpu")


def zero_bytes(model: Any, count: int) -> Any:
    """A row of bytes of the model's kind, on its device."""
    if is_torch(model):
        import torch

        return torch.zeros(count, dtype=torch.uint8, device=model.device)
    arrays = model.__array_namespace__()
    return arrays.zeros(count, dtype=arrays.uint8, device=model.device)


def with_shape(row: Any, dtype: str, shape: list[int]) -> Any:
    """The memory of `zero_bytes` as a tensor."""
    if is_torch(row):
        import torch

        # Autograd would refuse to let a view be changed in place.
        return row.new_empty(0, dtype=getattr(torch, dtype)).set_(row.untyped_storage(), 0, shape)
    return row.view(dtype).reshape(shape)


def reshaped(tensor: Any, dtype: str, shape: list[int]) -> Any:
    """A tensor that was passed in. Host code may have given its buffer another shape."""
    return tensor if list(tensor.shape) == shape or 0 in shape else tensor.reshape(shape)


def nvrtc_folders() -> list[str]:
    """Where pip and conda put the NVRTC that PyTorch depends on, that of its own CUDA first."""
    torch = sys.modules.get("torch")
    wheels = ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "torch/lib"]
    if torch is not None and (torch.version.cuda or "").startswith("12"):
        wheels.reverse()
    return [os.path.join(root, wheel) for wheel in wheels for root in sys.path] + [f"{sys.prefix}/lib"]
