"""A kernel and its derivatives as a `torch.autograd.Function`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

import torch
from torch.autograd.function import once_differentiable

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
    for rule in [*outputs.values(), threads]:
        if isinstance(rule, str) and rule not in dtypes:
            raise ValueError(f"`{kernel.name}` has no tensor `{rule}` to take a shape from")

    def launch(code: Kernel, arguments: dict[str, Any], counts: Shape) -> None:
        if blockSize is None:
            return code(**arguments).launch(counts)
        axes = zip([*_as_tuple(counts), 1, 1], [*blockSize, 1, 1][:3], strict=False)
        code(**arguments).launchRaw(blockSize, [-(-count // size) for count, size in axes])

    def arguments_of(ctx: Any, allocate: Callable[[str], Callable[..., torch.Tensor]]) -> dict[str, Any]:
        """Those of the forward pass, with new outputs, since a derivative runs the kernel again."""
        arguments = ctx.others | dict(zip(ctx.saved_names, ctx.saved_tensors, strict=True))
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
                if not isinstance(value, torch.Tensor):
                    _refuse_nested_gradients(name, value)
                    ctx.others[name] = value
                elif name in differentiable and 0 in value.stride():
                    saved[name] = arguments[name] = value.contiguous()
                else:
                    saved[name] = value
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
        @once_differentiable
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
                    gradients[name] = seed.clone(memory_format=torch.contiguous_format)
                elif name in differentiable and name in is_read:
                    gradients[name] = torch.zeros_like(arguments[name])
            launch(
                code, arguments | {name: (arguments[name], it) for name, it in gradients.items()}, ctx.threads
            )
            return tuple(gradients.get(name) for name in inputs)

        @staticmethod
        def jvp(ctx: Any, *given: torch.Tensor | None) -> Any:
            arguments = arguments_of(ctx, lambda name: torch.zeros)
            pairs = zip(inputs, given, strict=True)
            tangents = {name: it for name, it in pairs if it is not None and name in differentiable}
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
    return (shape,) if isinstance(shape, int) else tuple(shape)


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _refuse_nested_gradients(name: str, value: object) -> None:
    """PyTorch sees only the tensors that are arguments themselves, so such a gradient would be lost."""
    if isinstance(value, torch.Tensor):
        if value.requires_grad:
            raise TypeError(f"a tensor inside `{name}` requires grad; make it a parameter of its own")
    elif isinstance(value, dict | tuple | list):
        for member in value.values() if isinstance(value, dict) else value:
            _refuse_nested_gradients(name, member)
