"""What only a GPU has."""

import pytest
import torch

from slangrs import TensorError

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def test_a_launch_follows_the_work_on_the_current_stream(kernels):
    source, result = torch.zeros(1000, device="cuda"), torch.zeros(1000, device="cuda")
    kernels.twice(source=source, result=result).launch(1000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        source.fill_(1)
        kernels.twice(source=source, result=result).launch(1000)
        assert result.sum() == 2000


def test_a_graph_captures_a_launch(kernels):
    values, graph = torch.ones(1000, device="cuda"), torch.cuda.CUDAGraph()
    call = kernels.twice(source=values, result=values)
    call.launch(1000)
    with torch.cuda.graph(graph):
        call.launch(1000)
    graph.replay()
    graph.replay()
    assert values.sum() == 8000


def test_tensors_must_share_a_device(kernels):
    with pytest.raises(TensorError, match="`result` is on the device cuda:0, but `source` is on cpu"):
        kernels.twice(source=torch.ones(1), result=torch.ones(1, device="cuda:0")).launch(1)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there is no second GPU")
def test_another_gpu_leaves_the_current_one_alone(kernels):
    values = torch.ones(10, device="cuda:1")
    kernels.twice(source=values, result=values).launch(10)
    assert (values.sum(), torch.cuda.current_device()) == (20, 0)
