"""`.fwd`, `.bwd` and `.autograd`."""

import runpy
from pathlib import Path

import pytest
import torch
from torch.autograd import gradcheck
from torch.testing import assert_close

from slangrs import SlangError, TensorError


def doubles(*shape):
    return torch.rand(shape, dtype=torch.float64, requires_grad=True)


@pytest.fixture(scope="module")
def layer(derivatives):
    outputs = {"y": lambda a: (len(a.x), a.weights.shape[1]), "visits": 1}
    return derivatives.layer.autograd(outputs=outputs, threads="y").apply


def test_forward_mode(derivatives, device):
    x, y, slopes = torch.tensor([1.0, 2]), torch.zeros(2), torch.zeros(2)
    derivatives.cube.fwd(x=(x, torch.tensor([1.0, 10])), y=derivatives.DiffTensorView(y, slopes)).launch(2)
    assert (y.tolist(), slopes.tolist()) == ([1, 8], [3, 120])


def test_backward_mode_adds_to_gradients_and_uses_up_seeds(derivatives, device):
    x, gradient, y, seeds = torch.tensor([1.0, 2]), torch.ones(2), torch.zeros(2), torch.tensor([1.0, 10])
    derivatives.cube.bwd(x=(x, gradient), y=(y, seeds)).launch(2)
    assert (gradient.tolist(), seeds.tolist(), y.tolist()) == ([4, 121], [0, 0], [0, 0])


def test_the_once_forms_overwrite_gradients_and_keep_seeds(derivatives, device):
    x, gradient, seeds = torch.tensor([1.0, 2]), torch.ones(2), torch.tensor([1.0, 10])
    derivatives.cubeOnce.bwd(x=(x, gradient), y=(torch.zeros(2), seeds)).launch(2)
    assert (gradient.tolist(), seeds.tolist()) == ([3, 120], [1, 10])


def test_threads_that_share_an_element_all_add_to_its_gradient(load, device):
    module = load("""
        [CUDAKernel] [Differentiable] void spread(DiffTensorView x, DiffTensorView y)
        {
            let at = (cudaBlockIdx() * cudaBlockDim() + cudaThreadIdx()).xy;
            y[at] = x[at.x];
        }
    """)
    gradient, y = torch.zeros(40), torch.zeros(40, 3000)
    module.spread.bwd(x=(torch.zeros(40), gradient), y=(y, torch.ones_like(y))).launch(y.shape)
    assert gradient.tolist() == [3000] * 40


def test_an_index_that_is_only_sometimes_the_threads_own(load, device):
    module = load("""
        [CUDAKernel] [Differentiable] void pick(DiffTensorView x, DiffTensorView y)
        {
            let i = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
            uint j = 0;
            if (i % 2 == 1) j = i;
            y[i] = x[j];
        }
    """)
    gradient, y = torch.zeros(1000), torch.zeros(1000)
    module.pick.bwd(x=(torch.zeros(1000), gradient), y=(y, torch.ones_like(y))).launch(1000)
    assert gradient.tolist() == [500, 1] + [0, 1] * 499


def test_gradcheck(derivatives, layer, device):
    assert gradcheck(lambda x, w: layer(x, w, 1.5)[0], (doubles(3, 4), doubles(4, 2)), check_forward_ad=True)
    in_steps = derivatives.inSteps.autograd(outputs={"y": "x"}, threads="x")
    assert gradcheck(in_steps.apply, doubles(5), check_forward_ad=True)


def test_only_what_requires_grad_gets_one(layer, device):
    x, weights = doubles(50, 4).detach(), doubles(4, 20)
    y, visits = layer(x, weights, 2.0)
    assert y.requires_grad and not visits.requires_grad
    y.relu_().sum().backward()
    (expected,) = torch.autograd.grad((2 * torch.tanh(x @ weights)).sum(), weights)
    assert_close(weights.grad, expected)
    assert x.grad is None and visits.item() == 1000
    assert not layer(x, weights.detach(), 2.0)[0].requires_grad


def test_autograd_takes_broadcast_inputs_and_keeps_the_callers_seed(derivatives, device):
    cube = derivatives.cube.autograd(outputs={"y": "x"}, threads="x", blockSize=(32,)).apply
    x, seed = torch.tensor(2.0, requires_grad=True), torch.ones(40)
    cube(x.expand(40)).backward(seed)
    assert (x.grad, seed.sum()) == (480, 40)


def test_a_loop_that_passes_its_bound_is_an_error(layer, device):
    y, _ = layer(doubles(2, 9), doubles(9, 2), 1.0)
    with pytest.raises(SlangError, match="derivatives.slang:"):
        y.sum().backward()


def test_mistakes_are_named(derivatives):
    with pytest.raises(SlangError, match=r"(?s)`plain` has no derivative.*\[Differentiable\]"):
        _ = derivatives.plain.bwd
    with pytest.raises(ValueError, match="`layer` writes `visits`, so that must be one of the outputs"):
        derivatives.layer.autograd(outputs={"y": "x"}, threads="y")
    with pytest.raises(TensorError, match=r"`x` has the shape \[2\], but its grad has \[3\]"):
        derivatives.cube.bwd(x=(torch.ones(2), torch.ones(3)), y=torch.ones(2)).launch(2)
    with pytest.raises(TensorError, match="`y.grad`: it is broadcast"):
        derivatives.cube.bwd(x=torch.ones(2), y=(torch.ones(2), torch.ones(1).expand(2))).launch(2)


def test_the_example_trains(device):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "train.py"))
    first, last = example["train"](device)
    assert last < first / 100


def test_a_gradient_is_never_dropped_in_silence(derivatives, layer, device):
    with pytest.raises(TypeError, match="`gain` has a tensor that requires grad"):
        layer(doubles(2, 2), doubles(2, 2), doubles())
    x = torch.tensor([1.0, 2], requires_grad=True)
    y = derivatives.cube.autograd(outputs={"y": "x"}, threads="x").apply(x).sum()
    (slope,) = torch.autograd.grad(y, x, create_graph=True)
    assert slope.tolist() == [3, 12]
    with pytest.raises(RuntimeError, match="`cube` has no second derivative"):
        torch.autograd.grad(y + slope.square().sum(), x)


def test_pytorch_learns_of_a_write_to_a_tensor_that_it_saved(derivatives, kernels, device):
    def launch(t):
        derivatives.plain(y=t).launch(1)

    for write in (launch, lambda t: kernels.filled(t.view(torch.int32), 1, (1, 2, 3))):
        factor = torch.full((2,), 3.0)
        product = (torch.ones(2, requires_grad=True) * factor).sum()
        write(factor)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            product.backward()


def test_autocast_converts_the_inputs(derivatives, device):
    cube = derivatives.cube.autograd(outputs={"y": "x"}, threads="x").apply
    x = torch.tensor([1.0, 2], dtype=torch.bfloat16, requires_grad=True)
    with torch.autocast(device):
        y = cube(x)
    y.sum().backward()
    assert (y.dtype, y.tolist(), x.grad.tolist()) == (torch.float32, [1, 8], [3, 12])
    with pytest.raises(TensorError, match="must be float32, but is bfloat16"):
        cube(x)


def test_halves_that_threads_share_have_gradients(load, device):
    module = load("""
        [CUDAKernel] [Differentiable] void spread(DiffTensorView<half> x, DiffTensorView<half> y)
        {
            let i = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
            y[i ^ 1] = x[i % 4] * half(1 + i % 4);
        }
    """)
    whole, y = torch.ones(5, dtype=torch.half), torch.zeros(400, dtype=torch.half)
    seeds = torch.ones_like(y)
    module.spread.bwd(x=(y[:3].clone(), whole[1:4]), y=(y, seeds)).launch(400)
    assert (whole.tolist(), seeds.any()) == ([1, 101, 201, 301, 1], False)
