"""What a kernel sees of a tensor."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from slangrs import TensorError


def next_sums(source):
    return source + torch.nn.functional.pad(source[:, 1:], (0, 1))


@pytest.mark.parametrize("count", [0, 1, 63, 100_003])
def test_a_view_at_any_offset_leaves_its_neighbours_alone(kernels, device, count):
    source, whole = torch.rand(count + 3)[3:], torch.full((count + 2,), -1.0)
    kernels.twice(source=source, result=whole[1:-1]).launchRaw(
        blockSize=(48, 1, 1), gridSize=(count // 48 + 2, 1, 1)
    )
    assert_close(whole, torch.nn.functional.pad(2 * source, (1, 1), value=-1))


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t,
        lambda t: t.T,
        lambda t: t[::2, 5:50:3],
        lambda t: t[:, :3],
        lambda t: t[:1].expand(40, -1),
    ],
    ids=["contiguous", "transposed", "sliced", "narrow", "broadcast"],
)
def test_strides_are_followed_and_an_index_past_its_size_reads_zero(kernels, device, view):
    source = view(torch.rand(150, 70))
    result = torch.empty(source.shape)
    kernels.addNext(source=source, result=result).launch(source.shape)
    assert_close(result, next_sums(source))


def test_interleaved_views_of_one_tensor(kernels, device):
    both = torch.arange(10_000.0).reshape(-1, 2)
    kernels.twice(source=both[:, 0], result=both[:, 1]).launch(5000)
    assert_close(both, torch.arange(0.0, 10_000, 2)[:, None] * torch.tensor([1, 2]))


def test_in_place(kernels, device):
    values = torch.arange(100.0)
    kernels.twice(source=values, result=values).launch(100)
    assert_close(values, torch.arange(0.0, 200, 2))


def test_numpy_arrays_may_go_backwards_and_be_read_only(kernels):
    source, result = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    source.flags.writeable = False
    kernels.twice(source=source[::-1], result=result).launch(100)
    assert result.tolist() == list(range(198, -1, -2))
    with pytest.raises(TensorError, match="`result`: it is read-only"):
        kernels.twice(source=result, result=source).launch(100)


@pytest.mark.skipif(sys.platform != "linux", reason="it calls mprotect")
def test_no_byte_past_either_end_is_touched(kernels):
    page = mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.float32)
    for guard in (0, 2 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + guard), page, 0) == 0
    usable = memory[page // 4 : page // 2]
    for values in (usable[:77], usable[-77:], usable[-76::3]):
        values[:] = 1
        kernels.twice(source=values, result=values).launch(256)
        assert values.tolist() == [2] * len(values)


def test_five_dimensions(kernels, device):
    source = torch.arange(720, dtype=torch.int32).reshape(6, 5, 4, 3, 2).permute(4, 2, 0, 1, 3)
    result = torch.zeros(source.shape, dtype=torch.int32)
    kernels.copyFive(source=source, result=result).launch(source.shape[:3])
    assert_close(result, source)


def test_strides_are_in_bytes(kernels, device):
    facts = torch.zeros(5, dtype=torch.int32)
    kernels.describe(tensor=torch.zeros(3, 7, dtype=torch.float64).T, facts=facts).launch(1)
    assert facts.tolist() == [2, 7, 8, 3, 56]


def test_vectors_bools_and_halves(kernels, device):
    points = torch.tensor([[3.0, 4, 0], [1, 2, 2], [0, 0, 7]]).repeat(30, 1)
    is_far, result = torch.tensor([False, False, True]).repeat(30), torch.zeros(90, dtype=torch.half)
    kernels.lengths(points=points, isFar=is_far, result=result).launch(90)
    assert (is_far.tolist(), result.tolist()) == ([True, False, False] * 30, [5, 3, 7] * 30)
    with pytest.raises(TensorError, match=r"`points`: its shape must end in \[3\], but is \[3, 90\]"):
        kernels.lengths(points=points.T, isFar=is_far, result=result).launch(90)
    with pytest.raises(TensorError, match="`points`.*contiguous"):
        kernels.lengths(points=torch.zeros(90, 4)[:, :3], isFar=is_far, result=result).launch(90)


def test_atomics(kernels, device):
    values, extremes = torch.tensor([3, 40, 5], dtype=torch.int32), torch.tensor([[99, 0], [0, 0]]).int()
    bits, floats = torch.tensor([0, 0, -1]), torch.zeros(2)
    kernels.tally(values=values, extremes=extremes, bits=bits, floats=floats).launch(3)
    mask = 1 << 3 | 1 << 40 | 1 << 5
    assert extremes.tolist() == [[3, 40], [7, 9]]
    assert (bits.tolist(), floats.tolist()) == ([mask, 3 ^ 40 ^ 5, ~mask], [48, 2.5])


def test_pointers(kernels, device):
    values = torch.tensor([[1.0, 2], [3, 4]])
    kernels.throughPointer(values=values).launch(1)
    assert values.tolist() == [[1, 2], [12, 4]]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("source", lambda: torch.zeros(4, 4, dtype=torch.float64), "dtype must be float32, but is float64"),
        ("source", lambda: torch.zeros(4, 4, dtype=torch.bfloat16), "but is bfloat16"),
        ("source", lambda: torch.zeros(4), "rank is 1, but `addNext` uses 2 indices"),
        ("source", lambda: torch.zeros([1] * 6), "rank is 6, and the limit is 5"),
        ("source", lambda: torch.zeros(4, 4, device="meta"), "(?i)meta|device"),
        ("source", lambda: torch.zeros(4, 4).to_sparse(), "(?i)sparse|storage"),
        ("source", lambda: torch.zeros(4, 4, dtype=torch.cfloat).conj().imag, "resolve_neg"),
        ("source", lambda: torch.zeros(1).expand(2**32, 1), "more than the limit"),
        ("result", lambda: torch.zeros(4).expand(4, 4), "broadcast, and `addNext` writes it"),
    ],
)
def test_a_wrong_tensor_is_refused(kernels, device, name, make, cause):
    arguments = {"source": torch.zeros(4, 4), "result": torch.zeros(4, 4), name: make()}
    with pytest.raises(TensorError, match=cause) as raised:
        kernels.addNext(**arguments).launch((4, 4))
    assert str(raised.value).startswith(f"`{name}`")


def test_a_tensor_is_looked_at_when_it_is_launched(kernels, device):
    result = torch.zeros(1)
    call = kernels.twice(source=torch.ones(5000, requires_grad=True), result=result)
    result.resize_(5000)
    call.launch(5000)
    assert result.sum() == 10_000


def test_bfloat16_rounds_as_pytorch_does(load, device):
    module = load("""
        [CUDAKernel] void scale(TensorView<BFloat16> values, float gain)
        {
            let i = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
            values[i] = values[i] * gain;
        }
        [TorchEntryPoint] TorchTensor<BFloat16> zeros() { return TorchTensor<BFloat16>.alloc(2); }
    """)
    values = torch.arange(-(2**15), 2**15, dtype=torch.int32).short().view(torch.bfloat16)
    values = values[~(values.abs() < 1e-30)]  # A GPU may flush a subnormal to zero.
    expected = (values.float() * 1.5).bfloat16()
    module.scale(values=values, gain=1.5).launch(len(values))
    assert_close(values, expected, rtol=0, atol=0, equal_nan=True)
    assert_close(module.zeros().cpu(), torch.zeros(2, dtype=torch.bfloat16, device="cpu"))
