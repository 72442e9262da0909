"""Runs kernels from their source on an OpenCL runtime. Needs the Python of `peers.sh opencl`.

    opencl.py JOBS.json

A job is a `kernel_cases.Case`, with the files of `ours` to compare its output with. Without any, the
runtime is taken to be a simulator. For each job a line of JSON is printed: the `seconds` for a work-item
and how many numbers of `ours` are `wrong`, or null if the runtime cannot run it.
"""

import functools
import json
import math
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy  # type: ignore[import-not-found]
import pyopencl as cl  # type: ignore[import-not-found]

from harness import repeats

Json = dict[str, Any]
SIMULATED_SECONDS = 0.1


def argument(context: object, spec: str) -> object:
    """The object for a SPEC of `spirvkit run`, in one of the forms that the cases use."""
    flags = cl.mem_flags.COPY_HOST_PTR
    if spec.startswith("@"):
        return cl.Buffer(context, flags, hostbuf=Path(spec[1:]).read_bytes())
    kind, _, text = spec.partition(":")
    if kind == "image":
        texels = numpy.load(text)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(context, flags, form, shape=texels.shape[1::-1], hostbuf=texels)
    if kind == "local":
        return cl.LocalMemory(int(text))
    return numpy.array(text.split(","), dtype=float).astype(f"{kind[0]}4")


@functools.cache
def program(context: object, source: Path, *flags: str) -> object:
    os.chdir(source.parent)
    return cl.Program(context, source.read_text()).build([*flags, "-I", str(source.parent)])


def simulated_seconds(job: Json, dispatch: Callable[[list[int]], float]) -> float | None:
    """A simulator only has time for the first work-groups. Two counts of them take out its fixed costs."""
    width, *others = job["local"]
    base = min(dispatch([2 * width, *others]) for _ in range(2))
    groups = 8
    while (extra := dispatch([groups * width, *others]) - base) < SIMULATED_SECONDS:
        if (groups := 4 * groups) * width > job["grid"][0]:
            groups //= 4
            break
    return extra / (groups - 2) / int(math.prod(job["local"])) if extra > 0 else None


def count_wrong(job: Json, theirs: bytearray) -> int:
    kind, tolerance = ("f4", 1e-3) if job["is_float"] else ("u4", 0)
    wanted = numpy.frombuffer(theirs, kind)
    agreeing = (
        numpy.isclose(numpy.fromfile(path, kind), wanted, tolerance, tolerance) for path in job["ours"]
    )
    return int(max((~agrees).sum() for agrees in agreeing) if wanted.any() else wanted.size)


def contents(queue: object, memory: Any) -> bytearray:  # noqa: ANN401
    if isinstance(memory, cl.Image):
        result = bytearray(memory.width * memory.height * 16)
        cl.enqueue_copy(queue, result, memory, origin=(0, 0), region=memory.shape)
    else:
        result = bytearray(memory.size)
        cl.enqueue_copy(queue, result, memory)
    return result


def measure(context: object, queue: object, job: Json) -> Json:
    arguments = [argument(context, spec) for spec in job["specs"]]
    kernel = cl.Kernel(program(context, Path(job["source"]), *job["flags"]), job["name"])
    kernel.set_args(*arguments)

    def dispatch(grid: list[int]) -> float:
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(queue, kernel, grid, job["local"]).wait()
        return time.perf_counter() - start

    if not job["ours"]:
        return {"seconds": simulated_seconds(job, dispatch), "wrong": 0}
    dispatch(job["grid"])
    wrong = count_wrong(job, contents(queue, arguments[job["output"]]))
    return {
        "seconds": min(dispatch(job["grid"]) for _ in range(repeats(dispatch(job["grid"]))))
        / math.prod(job["grid"]),
        "wrong": wrong,
    }


def main(jobs: list[Json]) -> None:
    warnings.simplefilter("ignore")
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    for job in jobs:
        try:
            print(json.dumps(measure(context, queue, job)), flush=True)
        except cl.Error:
            print("null", flush=True)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
