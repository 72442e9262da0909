"""Flags and inputs that the headline figures leave out, and growth to ten times the largest real module."""

import os
import re
from pathlib import Path

from harness import (
    Bench,
    Command,
    Comparison,
    Target,
    growth,
    install_peers,
    output_of,
    print_table,
)

NOWHERE = ["-o", os.devnull]
OTHER = "hcs-m06211-pure-O0.c22.spv"
USUAL = "dt-blendop-O0.c22.spv"
WITH_DEBUG_INFO = "hc-m00000_a0-pure-O0g.c22.bc"
FLOORS = {"as": Target(12, 20), "dis": Target(20, 30), "val": Target(20, 30), "opt": Target(10, 20)}
NO_SLOWER = Target(1, 2)
COPIES = 10


def write(bench: Bench, name: str, command: Command) -> Path:
    output_of([bench.tool, *command, "-o", bench.scratch / name])
    return bench.scratch / name


def assemble(bench: Bench, name: str, text: str) -> Path:
    (bench.scratch / "text").write_text(text)
    return write(bench, name, ["as", bench.scratch / "text"])


def compare(bench: Bench) -> None:
    other, usual = bench.kernels / OTHER, bench.kernels / USUAL
    debug = write(bench, "debug.spv", ["from-llvm", bench.kernels / WITH_DEBUG_INFO])
    text = write(bench, "other.spvasm", ["dis", other])
    commented = write(bench, "commented.spvasm", ["dis", "--comment", "--offsets", other])
    faulty = assemble(bench, "faulty.spv", text.read_text().replace("OpBitcast", "OpSNegate"))
    flags = ["", "--raw-id", "--comment", "--offsets", "--nested-indent", "--reorder-blocks", "--color"]
    jobs = [
        *((f"dis {flag}", other, "another kernel") for flag in flags),
        ("dis", debug, "with debug info"),
        ("as", text, "another kernel"),
        ("as --preserve-numeric-ids", text, "another kernel"),
        ("as", commented, "a comment on each line"),
        ("as", write(bench, "debug.spvasm", ["dis", debug]), "with debug info"),
        ("val", other, "another kernel"),
        ("val", debug, "with debug info"),
        ("val", faulty, "every cast wrong"),
        *((f"opt {flag}", other, "another kernel") for flag in ["-O", "-Os", "--ccp", "--strip-debug"]),
        *((work, usual, "a usual kernel") for work in ["dis", "val", "opt -O", "cfg"]),
        ("as", write(bench, "usual.spvasm", ["dis", usual]), "a usual kernel"),
    ]
    table = Comparison()
    for work, source, name in jobs:
        command, *rest = work.split()
        arguments: Command = [*rest, source, *([] if command in ("dis", "val") else NOWHERE)]
        table.add(
            f"`{work.strip()}`, {name}",
            [bench.tool, command, *arguments],
            [f"spirv-{command}", *arguments],
            NO_SLOWER if name == "a usual kernel" else FLOORS[command],
            statuses=[int(source == faulty)],
        )
    table.show("SPIRV-Tools")


def commands(bench: Bench, module: Path, second: Path) -> dict[str, Command]:
    text = write(bench, f"{module.stem}.spvasm", ["dis", module])
    bitcode = write(bench, f"{module.stem}.bc", ["to-llvm", module])
    arguments: dict[str, Command] = {
        "as": [text, *NOWHERE],
        "dis": [module],
        "val": [module],
        "info": [module],
        "cfg": [module],
        "opt": ["-O", module, *NOWHERE],
        "link": [module, second, *NOWHERE],
        "to-llvm": [module, *NOWHERE],
        "from-llvm": [bitcode, *NOWHERE],
    }
    return {name: [bench.tool, name, *rest] for name, rest in arguments.items()}


def grow(bench: Bench) -> None:
    text = output_of([bench.tool, "dis", bench.modules[0]])
    symbol = r'(OpEntryPoint \S+ \S+ "[^"]*|LinkageAttributes "[^"]*(?=" Export))'
    copies = [assemble(bench, f"{n}.spv", re.sub(symbol, rf"\1_{n}", text)) for n in range(COPIES)]
    large = write(bench, "large.spv", ["link", "--create-library", *copies])
    before, after = (commands(bench, module, bench.kernels / USUAL) for module in (copies[0], large))
    sizes = " to ".join(f"{module.stat().st_size / 1e6:.1f} MB" for module in (copies[0], large))
    rows = [[f"`{name}`", growth(before[name], after[name])] for name in before]
    print_table(f"From {sizes}:", ["Command", "Growth of time and of peak memory (the time then)"], rows)


def run(bench: Bench) -> None:
    install_peers()
    compare(bench)
    grow(bench)
