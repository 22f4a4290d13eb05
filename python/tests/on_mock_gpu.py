"""Launches on the mock CUDA driver, with numpy arrays that claim to be on a GPU. test_mock_gpu.py runs it."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, c_char_p, c_int, c_void_p, py_object
from pathlib import Path

import numpy as np
import pytest

import slangrs

api, driver = ctypes.pythonapi, ctypes.CDLL("libcuda.so.1")
capsule_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", api))
new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", api))
kept = []


@CFUNCTYPE(c_int, py_object, POINTER(c_void_p))
def export(tensor, managed):
    kept.append(tensor.array.__dlpack__(max_version=(1, 0)))
    managed[0] = capsule_pointer(kept[-1], b"dltensor_versioned")
    # The capsule keeps the tensor, so there is no deleter; and the device is CUDA's.
    c_void_p.from_address(managed[0] + 16).value = None
    (c_int * 2).from_address(managed[0] + 40)[:] = [2, tensor.ordinal]
    return 0


@CFUNCTYPE(c_int, c_int, c_int, POINTER(c_void_p))
def current_stream(kind, ordinal, stream):
    stream[0] = 0xA0 + ordinal
    return 0


TABLE = (c_void_p * 7)(
    1, None, None, ctypes.cast(export, c_void_p), None, None, ctypes.cast(current_stream, c_void_p)
)
NAME = b"dlpack_exchange_api"


class OnGpu:
    __dlpack_c_exchange_api__ = new_capsule(TABLE, NAME, None)

    def __init__(self, array, ordinal=0):
        self.array, self.ordinal = array, ordinal


def context():
    found = c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(found))
    return found.value


def finished(array):
    driver.cuStreamSynchronize(None)
    return array.tolist()


driver.cuCtxSetCurrent(c_void_p(0xC0))
kernels = slangrs.loadModule(Path(__file__).with_name("kernels.slang"))
derivatives = slangrs.loadModule(Path(__file__).with_name("derivatives.slang"))

source, result = np.arange(800, dtype=np.float32).reshape(20, 40), np.zeros((20, 40), np.float32)
kernels.addNext(source=OnGpu(source), result=OnGpu(result)).launch((20, 40))
assert not result.any(), "the launch has waited"
assert finished(result) == (source + np.pad(source[:, 1:], ((0, 0), (0, 1)))).tolist()

both = np.arange(6, dtype=np.float32).reshape(3, 2)
call = kernels.twice(source=OnGpu(both[:, 0], 1), result=OnGpu(both[:, 1], 1))
call.launchRaw(blockSize=(2, 1, 1), gridSize=(9, 1, 1))
assert finished(both) == [[0, 0], [2, 4], [4, 8]]
assert context() == 0xC0


def gradients_of_layer(depth):
    x, gradient, weights, y = np.zeros((2, depth)), np.zeros((2, depth)), np.ones((depth, 3)), np.ones((2, 3))
    pairs = {"x": (OnGpu(x), OnGpu(gradient)), "y": (OnGpu(y), OnGpu(y.copy()))}
    visits = OnGpu(np.zeros(1, np.int32))
    derivatives.layer.bwd(**pairs, weights=OnGpu(weights), gain=2, visits=visits).launch((2, 3))
    return finished(gradient)


assert gradients_of_layer(4) == [[6] * 4] * 2
with pytest.raises(slangrs.SlangError, match="derivatives.slang:"):
    gradients_of_layer(9)
both.flags.writeable = False
kernels.clearOnCuda(result=both[0]).launch(1)
with pytest.raises(slangrs.TensorError, match="`result`: it is read-only"):
    kernels.clearOnCuda(result=OnGpu(both[0])).launch(1)
with pytest.raises(slangrs.TensorError, match="`result` is on the device cuda:1, but `source` is on cpu"):
    kernels.twice(source=both[0], result=OnGpu(both[1], 1)).launch(1)
with pytest.raises(slangrs.TensorError, match="`result`: its address is not a multiple of 8 bytes"):
    job = ([[np.eye(2), (0, 0)]] * 2, [OnGpu(both[0])] * 2, 0)
    kernels.transform(job=job, isOn=True, scale=1, result=OnGpu(both.ravel()[1:5].reshape(2, 2))).launch(1)
