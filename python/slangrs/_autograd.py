"""A kernel and its derivatives as a `torch.autograd.Function`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from numbers import Integral
from types import SimpleNamespace
from typing import Any

import torch

from ._native import Kernel

Shape = int | Sequence[int]
ShapeRule = str | Shape | Callable[[Any], Shape]


def make_function(
    kernel: Kernel,
    *,
    outputs: Mapping[str, ShapeRule],
    threads: ShapeRule,
    blockSize: Sequence[int] | None = None,
) -> type[torch.autograd.Function]:
    """See `Kernel.autograd`."""
    parameters, resources = kernel._parameters(), kernel._resources()
    dtypes = {name: getattr(torch, dtype) for name, _, dtype, _, _ in resources}
    differentiable = {name for name, role, *_ in resources if role == "Primal"}
    inputs = [name for name in parameters if name not in outputs]
    for name in outputs:
        if name not in parameters or name not in dtypes:
            raise ValueError(f"`{kernel.name}` has no tensor parameter `{name}` to be an output")
    for name, role, _, _, is_written in resources:
        if is_written and role != "Gradient" and name not in outputs:
            raise ValueError(f"`{kernel.name}` writes `{name}`, so that must be one of the outputs")
    for made, rule in enumerate([*outputs.values(), threads]):
        if isinstance(rule, str) and (rule not in dtypes or rule in list(outputs)[made:]):
            raise ValueError(f"`{kernel.name}` has no input or earlier output `{rule}` to take a shape from")

    def launch(code: Kernel, arguments: dict[str, Any], counts: Shape) -> None:
        if blockSize is None:
            return code(**arguments).launch(counts)
        axes = zip([*_as_tuple(counts), 1, 1], [*blockSize, 1, 1][:3], strict=False)
        code(**arguments).launchRaw(blockSize, [-(-count // size) for count, size in axes])

    def adapt(name: str, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.dtype != dtypes[name]:
            tensor = tensor.to(dtypes[name])
        return tensor.contiguous() if name in differentiable and 0 in tensor.stride() else tensor

    def arguments_of(ctx: Any, allocate: Callable[[str], Callable[..., torch.Tensor]]) -> dict[str, Any]:
        """Those of the forward pass, with new outputs, since a derivative runs the kernel again."""
        saved = zip(ctx.saved_names, ctx.saved_tensors, strict=True)
        arguments = ctx.others | {name: adapt(name, tensor) for name, tensor in saved}
        for name, shape in ctx.shapes.items():
            arguments[name] = allocate(name)(shape, dtype=dtypes[name], device=ctx.device)
        return dict(arguments)

    @cache
    def read_by_backward() -> set[str]:
        return {name for name, _, _, is_read, _ in kernel.bwd._resources() if is_read}

    class SlangFunction(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, *values: Any) -> Any:
            if len(values) != len(inputs):
                raise TypeError(f"`{kernel.name}` takes ({', '.join(inputs)}), but got {len(values)} values")
            arguments = dict(zip(inputs, values, strict=True))
            saved, ctx.others = {}, {}
            for name, value in arguments.items():
                if name not in dtypes or not isinstance(value, torch.Tensor):
                    _refuse_gradients(name, value)
                    ctx.others[name] = value
                    continue
                saved[name] = value
                if value.dtype == dtypes[name] or _may_autocast(value, dtypes[name]):
                    arguments[name] = adapt(name, value)
            ctx.device = max(saved.values(), key=torch.Tensor.numel).device if saved else None
            ctx.shapes = {}
            for name, rule in outputs.items():
                ctx.shapes[name] = shape = _as_tuple(_evaluate(rule, arguments))
                arguments[name] = torch.zeros(shape, dtype=dtypes[name], device=ctx.device)
            ctx.threads = _evaluate(threads, arguments)
            launch(kernel, arguments, ctx.threads)

            ctx.saved_names = list(saved)
            ctx.save_for_backward(*saved.values())
            ctx.save_for_forward(*saved.values())
            ctx.set_materialize_grads(False)
            ctx.mark_non_differentiable(*[arguments[name] for name in outputs if name not in differentiable])
            return _one_or_all([arguments[name] for name in outputs])

        @staticmethod
        def backward(ctx: Any, *seeds: torch.Tensor | None) -> Any:
            code, is_read = kernel.bwd, read_by_backward()
            arguments = arguments_of(ctx, lambda name: torch.zeros if name in is_read else torch.empty)
            gradients: dict[str, torch.Tensor] = {}
            for name, is_needed in zip(inputs, ctx.needs_input_grad, strict=True):
                if is_needed and name in differentiable:
                    gradients[name] = torch.zeros_like(arguments[name])
            for name, seed in zip(outputs, seeds, strict=True):
                # The kernel uses these up, and PyTorch may need them again.
                if seed is not None and name in differentiable:
                    gradients[name] = seed.detach().clone(memory_format=torch.contiguous_format)
                elif name in differentiable and name in is_read:
                    gradients[name] = torch.zeros_like(arguments[name])
            launch(
                code, arguments | {name: (arguments[name], it) for name, it in gradients.items()}, ctx.threads
            )
            found = [gradients.get(name) for name in inputs]
            if torch.is_grad_enabled():
                sources = [*ctx.saved_tensors, *seeds]
                final: Callable[..., torch.Tensor] = _Final.apply
                found = [it if it is None else final(kernel.name, it, *sources) for it in found]
            return tuple(found)

        @staticmethod
        def jvp(ctx: Any, *given: torch.Tensor | None) -> Any:
            arguments = arguments_of(ctx, lambda name: torch.zeros)
            pairs = zip(inputs, given, strict=True)
            tangents = {
                name: adapt(name, it) for name, it in pairs if it is not None and name in differentiable
            }
            tangents |= {
                name: torch.zeros_like(arguments[name]) for name in outputs if name in differentiable
            }
            paired = {name: (arguments[name], tangent) for name, tangent in tangents.items()}
            launch(kernel.fwd, arguments | paired, ctx.threads)
            return _one_or_all([tangents.get(name) for name in outputs])

    SlangFunction.__name__ = SlangFunction.__qualname__ = kernel.name
    return SlangFunction


def _evaluate(rule: ShapeRule, arguments: dict[str, Any]) -> Shape:
    if isinstance(rule, str):
        return tuple(arguments[rule].shape)
    return rule(SimpleNamespace(**arguments)) if callable(rule) else rule


def _as_tuple(shape: Shape) -> tuple[int, ...]:
    return (int(shape),) if isinstance(shape, int | Integral) else tuple(shape)


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _may_autocast(value: torch.Tensor, dtype: torch.dtype) -> bool:
    """Under `torch.autocast` other layers choose the dtype, and each converts to what it needs."""
    is_narrow = value.is_floating_point() and value.dtype != torch.float64
    return is_narrow and dtype.is_floating_point and torch.is_autocast_enabled(value.device.type)


class _Final(torch.autograd.Function):
    """A gradient for `create_graph`. As a constant, it would silently drop out of a second derivative."""

    @staticmethod
    def forward(ctx: Any, kernel: str, gradient: torch.Tensor, *sources: torch.Tensor | None) -> torch.Tensor:
        ctx.kernel = kernel
        return gradient.detach()

    @staticmethod
    def backward(ctx: Any, *seeds: torch.Tensor) -> Any:
        raise RuntimeError(f"`{ctx.kernel}` has no second derivative")


def _refuse_gradients(name: str, value: object) -> None:
    """A number has no derivative, and PyTorch does not see a tensor inside a struct."""
    if isinstance(value, torch.Tensor):
        if value.requires_grad:
            raise TypeError(
                f"`{name}` has a tensor that requires grad, which would get none; "
                "detach it, or make it a `DiffTensorView` parameter of its own"
            )
    elif isinstance(value, dict | tuple | list):
        for member in value.values() if isinstance(value, dict) else value:
            _refuse_gradients(name, member)
