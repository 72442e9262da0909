"""`opt` and `link` against spirv-opt and spirv-link: time, memory, and the size of what they write."""

import os
from collections import defaultdict
from pathlib import Path

from harness import Bench, BenchError, Command, Comparison, Target, install_peers, print_table, run_once

LINKED = ["hc-m13721-pure-O0.c22.spv", "dt-blendop-O0.c22.spv"]
HALF = Target(2)
NOWHERE = ["-o", os.devnull]


def valid_kernels(bench: Bench) -> list[Path]:
    rows = (line.split("\t") for line in (bench.kernels / "manifest.tsv").read_text().splitlines()[1:])
    return [bench.kernels / f"{row[0]}.spv" for row in rows if row[4] != "invalid" and row[1] == "made"]


def shrink(tool: Command, module: Path, output: Path) -> int:
    run_once([*tool, "-O", "--strip-debug", module, "-o", output])
    return output.stat().st_size


def compare_sizes(bench: Bench) -> list[Path]:
    """Prints the sizes, and returns the shaders that spirv-opt takes."""
    sets = [(shader.relative_to(bench.shaders).parts[0], shader) for shader in bench.shader_files]
    totals: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    taken = []
    for name, module in [*sets, *(("kernels", kernel) for kernel in valid_kernels(bench))]:
        try:
            theirs = shrink(["spirv-opt"], module, bench.scratch / "peer.spv")
        except BenchError:
            continue
        mine = shrink([bench.tool, "opt"], module, bench.scratch / "ours.spv")
        totals[name] = [total + size for total, size in zip(totals[name], (1, mine, theirs), strict=True)]
        taken += [module] if name != "kernels" else []
    rows = []
    for name, (count, mine, theirs) in totals.items():
        verdict = "goal" if mine <= 0.95 * theirs else "floor" if mine <= 1.02 * theirs else "**no**"
        rows.append([name, f"{count:,}", f"{mine:,}", f"{theirs:,}", f"{mine / theirs - 1:+.1%}", verdict])
    heads = ["Set", "Modules", "spirvkit", "spirv-opt", "Difference", "Met"]
    print_table("Bytes after `-O --strip-debug` (floor: within 2%; goal: 5% smaller):", heads, rows)
    return taken


def run(bench: Bench) -> None:
    install_peers()
    shaders = compare_sizes(bench)
    table = Comparison()
    for module in bench.modules:
        flags: Command = ["-O", module, *NOWHERE]
        ratio = table.add(
            f"`opt -O` {module.stem}",
            [bench.tool, "opt", *flags],
            ["spirv-opt", *flags],
            Target(10, 20),
            HALF,
        )
        bench.headlines["opt -O, against spirv-opt"].append(ratio)
    tools: list[Command] = [[bench.tool, "opt"], ["spirv-opt"]]
    pairs = [[run_once([*tool, "-O", shader, *NOWHERE]) for tool in tools] for shader in shaders]
    mine, theirs = (sum(times) for times in zip(*pairs, strict=True))
    table.add_times(f"`opt -O` {len(shaders):,} shaders, a process each", mine, theirs, Target(3, 5))
    inputs: Command = [*(bench.kernels / name for name in LINKED), *NOWHERE]
    work = "`link` " + " with ".join(name.removesuffix(".spv") for name in LINKED)
    ratio = table.add(work, [bench.tool, "link", *inputs], ["spirv-link", *inputs], Target(20, 30), HALF)
    bench.headlines["link, against spirv-link"].append(ratio)
    table.show("SPIRV-Tools")
