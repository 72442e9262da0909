"""`run` against Oclgrind, PoCL and Intel's CPU runtime. We get modules from clang; the peers get the source."""

import json
import math
import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import geometric_mean

from harness import (
    HERE,
    Bench,
    BenchError,
    Command,
    Comparison,
    Target,
    install_peers,
    output_of,
    print_table,
    repeats,
)
from kernel_cases import Case, cases

LEVELS = ["O0", "O2"]
CHECKS = ["--check", "races,uninit"]

Times = dict[str, float | None]
"""Nanoseconds for each work-item, by who ran the kernel."""


def compiled(bench: Bench, case: Case, level: str) -> Path:
    bitcode = bench.scratch / f"{case.source.stem}-{level}.bc"
    if not (module := bitcode.with_suffix(".spv")).exists():
        flags = ["--target=spir64", "-emit-llvm", "-w", f"-{level}", "-I.", *case.flags]
        output_of(["clang-19", *flags, "-c", case.source.name, "-o", bitcode], cwd=case.source.parent)
        output_of([bench.tool, "from-llvm", bitcode, "-o", module])
    return module


def command(bench: Bench, case: Case, level: str) -> Command:
    grid, local = (",".join(map(str, sizes)) for sizes in (case.grid, case.local))
    arguments = [word for spec in case.specs for word in ("--arg", spec)]
    return [
        bench.tool,
        "run",
        compiled(bench, case, level),
        "--entry",
        case.name,
        "--global",
        grid,
        "--local",
        local,
        *arguments,
    ]


def our_time(bench: Bench, case: Case, level: str, repeat: int, *options: str) -> float:
    """Any finding fails the run."""
    report = output_of([*command(bench, case, level), "--repeat", str(repeat), "--format", "json", *options])
    return float(json.loads(report)["seconds"]) * 1e9 / math.prod(case.grid)


def best_time(bench: Bench, case: Case, level: str) -> float:
    return our_time(bench, case, level, repeats(our_time(bench, case, level, 2) / 1e9 * math.prod(case.grid)))


def our_output(bench: Bench, case: Case, level: str) -> Path:
    if not (path := bench.scratch / f"{case.name}-{level}.out").exists():
        output_of([*command(bench, case, level), "--save", f"{case.output}={path}"])
    return path


def peer_times(
    bench: Bench, chosen: list[Case], launcher: list[str], levels: list[str]
) -> list[float | None]:
    """None where the peer cannot run a kernel. Its results have to be those of our modules at `levels`."""
    jobs = [asdict(case) | {"ours": [our_output(bench, case, level) for level in levels]} for case in chosen]
    results: list[dict[str, float] | None] = []
    while len(results) < len(jobs):
        (path := bench.scratch / "jobs.json").write_text(json.dumps(jobs[len(results) :], default=str))
        script: Command = [*launcher, os.environ["PEER_PYTHON"], HERE / "opencl.py", path]
        results += map(
            json.loads, subprocess.run(script, capture_output=True, check=False).stdout.splitlines()
        )
        # The next kernel has taken the peer down.
        results += [None] * (len(results) < len(jobs))
    for case, result in zip(chosen, results, strict=True):
        if result and result["wrong"] > case.stray_share * math.prod(case.grid):
            raise BenchError(f"{case.name} differs from the peer in {result['wrong']} numbers")
    return [result["seconds"] * 1e9 if result and result["seconds"] else None for result in results]


def measure(bench: Bench, chosen: list[Case]) -> list[Times]:
    columns: dict[str, Sequence[float | None]] = {
        level: [best_time(bench, case, level) for case in chosen] for level in LEVELS
    }
    columns["checked"] = [
        max(our_time(bench, case, level, 1, *CHECKS) for level in LEVELS) for case in chosen
    ]
    columns["Oclgrind"] = peer_times(bench, chosen, ["oclgrind"], [])
    # Its checks take long to set up, so it only runs them where they count. Those cases come first.
    counted = [case for case in chosen if case.is_in_mean]
    checked = peer_times(bench, counted, ["oclgrind", "--data-races", "--uninitialized"], [])
    columns["Oclgrind, checked"] = checked + [None] * (len(chosen) - len(counted))
    for peer in ["PoCL", "Intel"]:
        columns[peer] = peer_times(bench, chosen, shlex.split(os.environ[f"WITH_{peer.upper()}"]), LEVELS)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def start_up(bench: Bench) -> None:
    source = HERE / "kernels/kinds.cl"
    case = Case("streaming", source, [64], [64], ["f32:2", "f32[64]", "f32[64]"], 2)
    simulation = bench.scratch / "small.sim"
    buffers = "<size=4 float> 2\n<size=256 fill=0 float>\n<size=256 fill=0 float dump>\n"
    small = bench.scratch / "small.cl"
    small.write_text(source.read_text().split("kernel void matrix_product")[0])
    simulation.write_text(f"{small}\nstreaming\n64 1 1\n64 1 1\n{buffers}")
    table, ours = Comparison(), command(bench, replace(case, source=small), "O2")
    table.add("Start to first result", ours, ["oclgrind-kernel", simulation], Target(8, 20))
    table.show("Oclgrind")


def run(bench: Bench) -> None:
    install_peers("llvm", "opencl")
    start_up(bench)
    chosen = cases(bench.scratch, bench.kernels / "work/root/usr/share")
    results = list(zip(chosen, measure(bench, chosen), strict=True))
    rows = [
        [
            case.name + " (not in the mean)" * (not case.is_in_mean),
            *(f"{time:,.2f}" if time else "" for time in times.values()),
        ]
        for case, times in results
    ]
    print_table("Nanoseconds for each work-item:", ["Kernel", *results[0][1]], rows)

    def ratios(peer: str, ours: list[str], takes_all: bool = False) -> list[float]:
        counted = [times for case, times in results if case.is_in_mean or takes_all]
        pairs = [(times[peer], times[own]) for times in counted for own in ours]
        return [theirs / own for theirs, own in pairs if theirs and own]

    means = [
        (f"{peer}, modules at -{level}", geometric_mean(ratios(peer, [level])), target)
        for peer, target in [
            ("Oclgrind", Target(200, 1000)),
            ("PoCL", Target(0.5, 2)),
            ("Intel", Target(0, 0.67)),
        ]
        for level in LEVELS
    ]
    means.append(
        ("Oclgrind, on our worst kernel", min(ratios("Oclgrind", LEVELS, takes_all=True)), Target(30))
    )
    means.append(
        (
            "Oclgrind, both with their checks",
            geometric_mean(ratios("Oclgrind, checked", ["checked"])),
            Target(30, 100),
        )
    )
    rows = [[name, *target.cells(ratio)] for name, ratio, target in means]
    print_table(
        "The peer's time over ours, as a geometric mean:", ["Peer", "Ratio", "Floor", "Goal", "Met"], rows
    )
