"""`run` against lavapipe, on the compute shaders from glslang in SaschaWillems' Vulkan examples."""

import dataclasses
import json
import os
import statistics
from pathlib import Path

from harness import HERE, Bench, BenchError, Command, Target, install_peers, output_of, print_table
from shader_cases import Case, make_cases

REPEAT = 5
SPEED = Target(0.334, 1)


def our_command(tool: Path, module: Path, case: Case) -> Command:
    command: list[str | Path] = [tool, "run", module, "--groups", "{},{}".format(*case.groups)]
    for binding, resource in enumerate(case.resources):
        image = resource.size and "image:{},format=rgba8,size={}x{}".format(resource.file, *resource.size)
        command += ["--bind", f"0.{binding}={image or '@' + resource.file}"]
    command += ["--bind", f"push=u32:{case.push}"] if case.push else []
    return command + (["--spec", f"0={case.constant}"] if case.constant else [])


def lavapipe_time(module: Path, case: Case, scratch: Path) -> float:
    job = scratch / "job.json"
    job.write_text(json.dumps({**dataclasses.asdict(case), "module": str(module), "repeat": REPEAT}))
    return float(output_of([os.environ["VULKAN_PYTHON"], HERE / "lavapipe.py", job]))


def run(bench: Bench) -> None:
    install_peers("vulkan")
    rows, ratios = [], []
    for case in make_cases(bench.scratch):
        module = next(bench.shaders.rglob(f"glsl/{case.name}.comp.spv"), None)
        if not module:
            raise BenchError(f"there is no glsl/{case.name}.comp.spv below {bench.shaders}")
        timed = [*our_command(bench.tool, module, case), "--repeat", str(REPEAT + 1), "--format", "json"]
        ours, theirs = json.loads(output_of(timed))["seconds"], lavapipe_time(module, case, bench.scratch)
        ratios.append(theirs / ours)
        each = [f"{seconds * 1e9 / case.invocations:,.1f} ns" for seconds in (ours, theirs)]
        rows.append([case.name, *each, f"{ratios[-1]:.2f}x", "", "", ""])
    rows.append(["Geometric mean", "", "", *SPEED.cells(statistics.geometric_mean(ratios))])
    rows.append(["The worst", "", "", *SPEED.cells(min(ratios))])
    heads = ["Shader", "spirvkit", "lavapipe", "Ratio", "Floor", "Goal", "Met"]
    print_table("Time for each invocation, compile time excluded:", heads, rows)
