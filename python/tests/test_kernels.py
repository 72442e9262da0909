"""Kernels on NumPy arrays. The first test is the pattern for testing a kernel of your own."""

import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import spirvkit

KERNELS = Path(__file__).with_name("kernels.spvasm")


@pytest.fixture(scope="module")
def saxpy() -> spirvkit.Kernel:
    return spirvkit.Kernel(KERNELS, "saxpy", check_races=True, check_uninit=True)


def test_saxpy(saxpy: spirvkit.Kernel) -> None:
    x, y = np.random.default_rng(1).random((2, 1000), np.float32)
    expected = 2.5 * x + y
    saxpy(2.5, x, y, global_size=x.size)
    np.testing.assert_array_equal(y, expected)


def test_a_fault_names_its_work_item(saxpy: spirvkit.Kernel) -> None:
    with pytest.raises(spirvkit.KernelError) as raised:
        saxpy(1, np.ones(5, np.float32), np.ones(4, np.float32), global_size=5)
    first = raised.value.diagnostics[0]
    assert (first.rule, first.work_item) == ("out-of-bounds", (4, 0, 0))


def test_bitcode_is_a_kernel_and_a_file_name_is_not() -> None:
    bitcode, y = spirvkit.to_llvm(KERNELS), np.ones(1, np.float32)
    spirvkit.Kernel(bitcode, "saxpy")(2, y, y, global_size=1)
    assert y.tolist() == [3]
    with pytest.raises(spirvkit.Error, match="this is LLVM bitcode"):
        spirvkit.validate(bitcode)
    with pytest.raises(spirvkit.UsageError, match="pathlib.Path"):
        spirvkit.Kernel("kernels.spv")


def test_an_array_can_be_given_twice(saxpy: spirvkit.Kernel) -> None:
    both = np.ones((2, 3), np.float32)
    saxpy(np.float32(2), both, both, global_size=[4], offset=np.int64(2))
    assert both.tolist() == [[1, 1, 3], [3, 3, 3]]
    with pytest.raises(spirvkit.UsageError, match="arguments 1 and 2 overlap"):
        saxpy(2, both[0], both, global_size=3)


def test_a_read_only_array_is_read_and_never_written(saxpy: spirvkit.Kernel) -> None:
    fixed, free = np.ones(4, np.float32), np.ones(4, np.float32)
    fixed.flags.writeable = False
    saxpy(1, fixed, free, global_size=4)
    with pytest.raises(spirvkit.KernelError, match="read-only"):
        saxpy(1, free, fixed, global_size=4)
    assert (fixed.tolist(), free.tolist()) == ([1] * 4, [2] * 4)


@pytest.mark.parametrize(
    "ones",
    [
        np.ones(2, np.float32).tobytes(),
        np.array([1 + 1j], np.complex64),
        np.ones(1, [("x", "f4"), ("Other", "f4", 1)]),
        np.frombuffer(b"?" + np.ones(2, np.float32).tobytes(), np.float32, offset=1),
    ],
)
def test_other_forms_of_floats(saxpy: spirvkit.Kernel, ones: object) -> None:
    y = np.zeros(2, np.float32)
    saxpy(3, ones, y, global_size=2)
    assert y.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (np.ones(4), "an array of float64"),
        (np.ones(4, np.int32), "an array of int32"),
        (np.ones(4, object), "an array of object"),
        (np.ones(4, "f4,i4"), "an array of"),
        (np.ones(4, ">f4"), "a big-endian array"),
        (np.ones(8, np.float32)[::2], "an array that is not C-contiguous"),
        (np.ones((2, 2), np.float32).T, "an array that is not C-contiguous"),
        ([1.0, 2.0], r"\[1.0, 2.0\]"),
    ],
)
def test_a_wrong_buffer_is_refused(saxpy: spirvkit.Kernel, wrong: object, message: str) -> None:
    with pytest.raises(
        spirvkit.UsageError, match=rf"argument 1 \(`x`\) must be a buffer of f32, not {message}"
    ):
        saxpy(1, wrong, np.ones(4, np.float32), global_size=4)


@pytest.mark.parametrize("pair", [(0, -7), [0, 2**32 - 7], np.array([0, -7], np.int32)])
def test_vectors_local_memory_and_constants(pair: object) -> None:
    out = np.zeros(2, np.int32)
    spirvkit.Kernel(KERNELS, "fill", spec={3: 10})(out, spirvkit.Local(4), pair, global_size=2, local_size=1)
    assert out.tolist() == [3, 3]


@pytest.mark.parametrize("pair", [1, (1,), (1, 2.5), (1, 2**32), np.ones(2, np.float32), "ab"])
def test_a_wrong_value_is_refused(pair: object) -> None:
    with pytest.raises(spirvkit.UsageError, match="argument 2 must be an i32x2"):
        spirvkit.Kernel(KERNELS, "fill")(np.zeros(1, np.int32), spirvkit.Local(4), pair, global_size=1)


def test_an_array_is_an_image() -> None:
    look, texel = spirvkit.Kernel(KERNELS, "look"), np.zeros(4, np.float32)
    look(np.array([[2, 4], [8, 8]], np.float32), "unnormalized,edge,linear", texel, global_size=1)
    assert texel.tolist() == [3, 0, 0, 1]
    look(np.full((1, 2, 4), 255, np.uint8), "unnormalized,edge", texel, global_size=1)
    assert texel.tolist() == [1, 1, 1, 1]
    with pytest.raises(spirvkit.UsageError, match="an image, not an array of float64"):
        look(np.ones((2, 2)), "nearest", texel, global_size=1)


def test_pipes_keep_their_packets_between_calls() -> None:
    move, source, sink = spirvkit.Kernel(KERNELS, "move"), spirvkit.Pipe(4, 3), spirvkit.Pipe(4, 3)
    source.write(np.array([5, 6, 7], np.int32))
    with pytest.raises(spirvkit.UsageError, match="up to 0 packets"):
        source.write(bytes(4))
    move(source, sink, global_size=2)
    move(source, source, global_size=1)
    assert np.frombuffer(sink.drain(), np.int32).tolist() == [5, 6]
    assert np.frombuffer(source.drain(), np.int32).tolist() == [7]
    with pytest.raises(spirvkit.UsageError, match="must be a pipe"):
        move(np.zeros(1, np.int32), sink, global_size=1)


def add_ones() -> float:
    y = np.zeros(100_000, np.float32)
    spirvkit.Kernel(KERNELS, "saxpy")(1, np.ones_like(y), y, global_size=y.size)
    return float(y.sum())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_runs_kernels_after_its_parent_has() -> None:
    assert add_ones() == 100_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(add_ones).get(timeout=60) == 100_000


SHADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %out %push
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 0
%void = OpTypeVoid
%float = OpTypeFloat 32
%block = OpTypeStruct %float
%main_t = OpTypeFunction %void
%out_t = OpTypePointer StorageBuffer %block
%push_t = OpTypePointer PushConstant %block
%out = OpVariable %out_t StorageBuffer
%push = OpVariable %push_t PushConstant
%main = OpFunction %void None %main_t
%start = OpLabel
OpCopyMemory %out %push
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize("push", [np.float32(7), np.array((7,), [("k", "f4")]), np.float32(7).tobytes()])
def test_a_shader_takes_bindings_and_then_push_constants(push: object) -> None:
    out = np.zeros(1, np.float32)
    spirvkit.Kernel(SHADER)(out, push, global_size=1)
    assert out.tolist() == [7]


def test_a_timeout_stops_the_kernel() -> None:
    with pytest.raises(spirvkit.KernelError, match="timeout"):
        spirvkit.Kernel(KERNELS, "spin")(np.ones(1, np.int32), global_size=1, timeout=0.01)


@pytest.mark.parametrize("size", [1, 600, 5000, 20000])
def test_ctrl_c_stops_the_kernel_on_any_thread(size: int) -> None:
    """The timer is a Python thread, so this also shows that the interpreter is released."""
    spin, started = spirvkit.Kernel(KERNELS, "spin"), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        spin(np.ones(1, np.int32), global_size=size, timeout=60)
    assert time.monotonic() - started < 60
