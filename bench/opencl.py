"""Runs a kernel's source on an OpenCL runtime. Needs the Python of `peers.sh opencl`.

    opencl.py JOB.json

The job is a `kernel_cases.Case` with a count to `repeat`. What the first dispatch leaves in the output
goes to the file `saved`. The least time of the later ones is printed, in seconds.
"""

import json
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy  # type: ignore[import-not-found]
import pyopencl as cl  # type: ignore[import-not-found]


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


def main(job: dict[str, Any]) -> None:
    warnings.simplefilter("ignore")
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue, source = cl.CommandQueue(context), Path(job["source"])
    os.chdir(source.parent)
    program = cl.Program(context, source.read_text()).build([*job["flags"], "-I", str(source.parent)])
    kernel, arguments = cl.Kernel(program, job["name"]), [argument(context, spec) for spec in job["specs"]]
    kernel.set_args(*arguments)

    def dispatch() -> float:
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(queue, kernel, job["grid"], job["local"]).wait()
        return time.perf_counter() - start

    first = dispatch()
    output: Any = arguments[job["output"]]
    if isinstance(output, cl.Image):
        result = bytearray(output.width * output.height * 16)
        cl.enqueue_copy(queue, result, output, origin=(0, 0), region=output.shape)
    else:
        result = bytearray(output.size)
        cl.enqueue_copy(queue, result, output)
    Path(job["saved"]).write_bytes(result)
    print(min((dispatch() for _ in range(job["repeat"])), default=first))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
