"""`run` against Oclgrind, PoCL and Intel's CPU runtime. We get modules from clang; the peers get the source."""

import json
import math
import os
import shlex
import subprocess
from array import array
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
    wall_time,
)
from kernel_cases import Case, cases

LEVELS = ["O0", "O2"]
CHECKS = ["--check", "races,uninit"]
REPEAT = 7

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


def our_time(bench: Bench, case: Case, level: str, *options: str) -> float:
    """Any finding fails the run."""
    report = output_of([*command(bench, case, level), "--repeat", str(REPEAT), "--format", "json", *options])
    return float(json.loads(report)["seconds"]) * 1e9 / math.prod(case.grid)


def peer_time(bench: Bench, case: Case, launcher: list[str], repeat: int = REPEAT) -> float | None:
    """None if the peer cannot run the kernel."""
    job = bench.scratch / "job.json"
    job.write_text(
        json.dumps(asdict(case) | {"repeat": repeat, "saved": bench.scratch / "peer.bin"}, default=str)
    )
    done = subprocess.run(
        [*launcher, os.environ["PEER_PYTHON"], HERE / "opencl.py", job], capture_output=True, check=False
    )
    return None if done.returncode else float(done.stdout.split()[-1]) * 1e9 / math.prod(case.grid)


def check_results(bench: Bench, case: Case) -> None:
    """Compares our output with the last peer's. Rounding may send a few work-items another way."""
    theirs = array("f" if case.is_float else "I", (bench.scratch / "peer.bin").read_bytes())
    for level in LEVELS:
        output_of([*command(bench, case, level), "--save", f"{case.output}={bench.scratch / 'ours.bin'}"])
        ours = array(theirs.typecode, (bench.scratch / "ours.bin").read_bytes())
        tolerance = 1e-3 * case.is_float
        wrong = ours != theirs and sum(
            not math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)
            for a, b in zip(ours, theirs, strict=True)
        )
        if wrong > math.prod(case.grid) // 100 * (case.name == "divergent_loops") or not any(ours):
            raise BenchError(f"{case.name} at -{level} differs from the peer in {wrong} numbers")


def simulated_time(bench: Bench, case: Case, *options: str) -> float | None:
    """Oclgrind only has time for the first few work-groups. Two counts of them take out its fixed costs."""
    grids = [[case.local[0] * groups, *case.local[1:]] for groups in (2, 16)]
    few, many = (peer_time(bench, replace(case, grid=grid), ["oclgrind", *options], 0) for grid in grids)
    return (8 * many - few) / 7 if few and many and 8 * many > few else None


def measure(bench: Bench, case: Case) -> Times:
    times: Times = {level: our_time(bench, case, level) for level in LEVELS}
    times["checked"] = max(our_time(bench, case, level, *CHECKS) for level in LEVELS)
    times["Oclgrind"] = simulated_time(bench, case)
    times["Oclgrind, checked"] = simulated_time(bench, case, "--data-races", "--uninitialized")
    for peer in ["PoCL", "Intel"]:
        times[peer] = peer_time(bench, case, shlex.split(os.environ[f"WITH_{peer.upper()}"]))
    if times["PoCL"] or times["Intel"]:
        check_results(bench, case)
    return times


def start_up(bench: Bench) -> None:
    source = HERE / "kernels/kinds.cl"
    case = Case("streaming", source, [64], [64], ["f32:2", "f32[64]", "f32[64]"], 2)
    simulation = bench.scratch / "small.sim"
    buffers = "<size=4 float> 2\n<size=256 fill=0 float>\n<size=256 fill=0 float dump>\n"
    small = bench.scratch / "small.cl"
    small.write_text(source.read_text().split("kernel void matrix_product")[0])
    simulation.write_text(f"{small}\nstreaming\n64 1 1\n64 1 1\n{buffers}")
    table, ours = Comparison(), command(bench, replace(case, source=small), "O2")
    table.add_times(
        "Start to first result", wall_time(ours), wall_time(["oclgrind-kernel", simulation]), Target(8, 20)
    )
    table.show("Oclgrind")


def run(bench: Bench) -> None:
    install_peers("llvm", "opencl")
    results = [
        (case, measure(bench, case)) for case in cases(bench.scratch, bench.kernels / "work/root/usr/share")
    ]
    rows = [
        [
            case.name + " (not in the mean)" * (not case.is_in_mean),
            *(f"{time:,.2f}" if time else "" for time in times.values()),
        ]
        for case, times in results
    ]
    print_table("Nanoseconds for each work-item:", ["Kernel", *results[0][1]], rows)

    def ratios(peer: str, ours: list[str]) -> list[float]:
        pairs = [(times[peer], times[own]) for case, times in results if case.is_in_mean for own in ours]
        return [theirs / own for theirs, own in pairs if theirs and own]

    means = [
        (f"{peer}, modules at -{level}", geometric_mean(ratios(peer, [level])), target)
        for peer, target in [
            ("Oclgrind", Target(200, 1000)),
            ("PoCL", Target(0.5, 2)),
            ("Intel", Target(0, 1 / 1.5)),
        ]
        for level in LEVELS
    ]
    means.append(("Oclgrind, on our worst kernel", min(ratios("Oclgrind", LEVELS)), Target(30)))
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
    start_up(bench)
