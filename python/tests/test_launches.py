"""Arguments, grids and devices."""

import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from slangrs import SlangError, loadModule


@pytest.mark.parametrize("size", [6, 64])
def test_a_kernel_sees_its_blocks(kernels, device, size):
    result = torch.zeros(3 * size, dtype=torch.int32)
    kernels.numberThreads(result=result).launchRaw(blockSize=(size, 1, 1), gridSize=(3, 1, 1))
    assert result.tolist() == [1000 * block + thread for block in range(3) for thread in range(size)]


def test_groupshared_memory_needs_a_stated_block(kernels, device):
    values, sums = torch.arange(256.0), torch.zeros(4)
    call = kernels.sumBlocks(values=values, sums=sums)
    call.launchRaw(blockSize=(64, 1, 1), gridSize=(4, 1, 1))
    assert_close(sums, values.reshape(4, 64).sum(1))
    with pytest.raises(ValueError, match="counts on some block size"):
        call.launch(256)


def test_launch_runs_no_more_threads_than_it_is_asked_for(kernels, device):
    result = torch.zeros(100)
    kernels.twice(source=torch.ones(100), result=result).launch(37)
    assert result.tolist() == [2] * 37 + [0] * 63


@pytest.mark.parametrize(
    ("block", "grid", "cause"),
    [
        ((32, 32, 2), (1, 1, 1), "at most 1024 threads"),
        ((1024, 1, 1), (2**22, 1, 1), "more than 4294967295 threads"),
        ((32, 1, 1), (-1, 1, 1), "`gridSize` must be"),
        ((32.0, 1, 1), (1, 1, 1), "`blockSize` must be"),
        ((1, 1, 1, 1), (1, 1, 1), "`blockSize` must be"),
    ],
)
def test_a_wrong_grid_is_refused(kernels, block, grid, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.twice(source=torch.ones(1), result=torch.ones(1)).launchRaw(blockSize=block, gridSize=grid)


def test_arguments_go_by_name(kernels):
    one = torch.ones(1)
    with pytest.raises(ValueError, match="has no parameter `reslut`; its parameters are: source, result"):
        kernels.twice(source=one, reslut=one)
    with pytest.raises(ValueError, match="needs the keyword argument `result`"):
        kernels.twice(source=one)
    with pytest.raises(ValueError, match="keyword"):
        kernels.twice(one, one)
    with pytest.raises(TypeError, match="`source`: expected a tensor, but got a value of type `list`"):
        kernels.twice(source=[1.0], result=one).launch(1)
    with pytest.warns(RuntimeWarning, match="`twice` was called but never launched"):
        kernels.twice(source=one, result=one)


def test_structs_arrays_vectors_and_matrices(kernels, device):
    first = kernels.Affine(matrix=((1, 2), (3, 4)), offset=(10, 20))
    second = {"offset": [0.5, 0], "matrix": np.eye(2)}
    job = kernels.Job(transforms=[first, second], sources=(torch.tensor([1.0, 0]), torch.ones(2)), mode=1)
    result = torch.zeros(2, 2)
    kernels.transform(job=job, isOn=True, scale=2, result=result).launch(1)
    assert result.tolist() == [[-22, -46], [-3, -2]]

    def launch(**changes):
        kernels.transform(**{"job": job, "isOn": True, "scale": 2, "result": result} | changes).launch(1)

    with pytest.raises(OverflowError, match="`scale`: 256 does not fit in a `uint8_t`"):
        launch(scale=256)
    with pytest.raises(TypeError, match="`scale`: expected a `uint8_t`, but got a value of type `float`"):
        launch(scale=1.5)
    with pytest.raises(TypeError, match="a `Job` has 3 members, but got 2"):
        launch(job=job[:2])
    with pytest.raises(TypeError, match="a `Affine` has the fields"):
        launch(job=job._replace(transforms=[first, second | {"extra": 1}]))


def test_a_compute_entry_point_takes_buffers_and_shader_parameters(kernels, device):
    result = torch.zeros(3)
    call = kernels.shift(source=torch.arange(6.0).reshape(3, 2), result=result, bias=100)
    call.launch(3)
    assert result.tolist() == [101, 105, 109]
    with pytest.raises(ValueError, match=r"its `\[numthreads\]` is \[32, 1, 1\]"):
        call.launchRaw(blockSize=(64, 1, 1), gridSize=(1, 1, 1))


@pytest.mark.parametrize("framework", [np, torch])
def test_a_file_with_both_kinds_of_kernel_and_a_main(framework):
    module = loadModule(Path(__file__).parents[2] / "tests" / "acceptance" / "torch_beside_compute.slang")
    for kernel in (module.cubeTensors, module.cubeBuffers):
        source, result = (framework.asarray(it, dtype=framework.float32) for it in ([2, -3, 0.5], [0, 0, 0]))
        kernel(source=source, result=result).launchRaw(blockSize=(32, 1, 1), gridSize=(1, 1, 1))
        assert result.tolist() == [8, -27, 0.125]


def test_host_code_allocates_dispatches_and_returns_tuples(kernels, device):
    source = torch.tensor([[1.0, 2, 3], [4, 5, 6]])
    (same, result), shape = kernels.withNext(source)
    assert same is source and shape == (2, 3)
    assert (result.tolist(), result.device) == ([[3, 5, 3], [9, 11, 6]], source.device)
    assert kernels.withNext(source=torch.zeros(0, 3))[0][1].shape == (0, 3)


def test_host_code_gives_numpy_for_numpy(kernels):
    (_, result), _ = kernels.withNext(np.ones((1, 2), np.float32))
    assert isinstance(result, np.ndarray) and result.tolist() == [[2, 1]]


def test_host_code_fills_a_view(kernels, device):
    whole = torch.ones(3, 4, dtype=torch.int32)
    result = kernels.filled(whole[:, 1::2], 2, (1, 2, 3))
    assert (whole.tolist(), result.tolist()) == ([[1, 0, 1, 0]] * 3, [[[1, 2, 3]] * 2] * 2)
    with pytest.raises(SlangError, match="a tensor has at most"):
        kernels.filled(whole, 65536, (1, 2, 3))


def test_a_fault_of_host_code_has_its_line(kernels):
    assert kernels.pick(1) == 6
    with pytest.raises(
        SlangError, match=r"index 2 is out of range for a length of 2\n --> .*kernels.slang:\d+"
    ):
        kernels.pick(2)
    with pytest.raises(TypeError, match=r"`pick` takes \(index\)"):
        kernels.pick(1, 2)


def test_printing_and_assertions(load, device, capfd):
    module = load("""
        [CUDAKernel] void say(TensorView<int> t) { printf("kernel %d\\n", t[0]); assert(t[0] == 1); }
        [TorchEntryPoint] void run(TorchTensor<int> t)
        {
            __dispatch_kernel(say, uint3(1), uint3(1))(t);
            printf("host %d\\n", t.size(0));
        }
    """)
    with pytest.raises(SlangError, match=r"assertion failed: t\[0\] == 1"):
        module.run(torch.tensor([2], dtype=torch.int32))
    module.run(torch.tensor([1], dtype=torch.int32))
    assert capfd.readouterr().out == "kernel 2\nkernel 1\nhost 1\n"


def test_python_runs_during_a_launch(load):
    module = load("""
        [CUDAKernel] void waitForPython(TensorView<int> flags)
        {
            int seen;
            flags.InterlockedExchange(0, 1, seen);
            for (uint tries = 0; tries < 4000000000u && seen == 0; tries++) flags.InterlockedOr(1, 0, seen);
            flags[2] = seen;
        }
    """)
    flags = np.zeros(3, np.int32)
    thread = threading.Thread(target=module.waitForPython(flags=flags).launch, args=(1,))
    thread.start()
    while thread.is_alive():
        flags[1] = flags[0]
    assert flags[2] == 1


def test_without_rustc_it_warns_once_and_interprets(script, tmp_path):
    output = script(
        """
        both = np.arange(8, dtype=np.float32).reshape(4, 2)
        kernels.twice(source=both[:, 0], result=both[:, 1]).launch(4)
        print(kernels.withNext(both)[0][1].tolist())
        """,
        RUSTC=str(tmp_path / "no-rustc"),
        SLANG_CACHE_DIR=str(tmp_path),
        PYTHONWARNINGS="always",
    )
    assert output.count("rustc was not found") == 1 and "install Rust" in output
    assert "[[0.0, 0.0], [6.0, 4.0], [12.0, 8.0], [18.0, 12.0]]" in output


def test_the_check_device_reports_races_and_indices_out_of_range(script):
    output = script(
        """
        values = np.ones(4, np.float32)
        kernels.twice(source=values, result=values).launch(4)
        print(values.tolist())
        for call in (kernels.allWriteFirst(result=values), kernels.twice(source=values, result=values)):
            try:
                call.launch(5)
            except slangrs.SlangError as error:
                print(error)
        """,
        SLANG_DEVICE="check",
    )
    for wanted in (
        "[2.0, 2.0, 2.0, 2.0]",
        "race",
        "index 4 is out of range for a length of 4",
        "kernels.slang:8",
    ):
        assert wanted in output


def test_a_grid_may_not_have_an_axis_that_the_kernel_ignores(kernels):
    values = torch.ones(2, 3)
    with pytest.raises(ValueError, match="never reads a thread's y"):
        kernels.twice(source=values, result=values).launch(values.shape)
    kernels.twice(source=values, result=values).launch(np.array([2, 1]))
    assert values[:, 0].tolist() == [2, 2]
