"""How each command's time and memory grow when a module is ten times as large in one way."""

import os
from pathlib import Path

from harness import Bench, Command, growth, output_of, print_table
from shapes import SHAPES, module_text

LARGE = 40_000


def make(bench: Bench, shape: str, size: int, tag: str) -> Path:
    text = bench.scratch / f"{shape}-{size}{tag}.spvasm"
    text.write_text(module_text(shape, size, tag))
    output_of([bench.tool, "as", text, "-o", text.with_suffix(".spv")])
    return text.with_suffix(".spv")


def commands(bench: Bench, shape: str, size: int) -> dict[str, Command]:
    module, output = make(bench, shape, size, ""), ["-o", os.devnull]
    arguments: dict[str, Command] = {
        "as": [module.with_suffix(".spvasm"), *output],
        "dis": [module],
        "val": [module],
        "info": [module],
        "cfg": [module],
        "opt": ["-O", module, *output],
    }
    if "link" in bench.commands:
        arguments["link"] = [module, make(bench, shape, size, "b"), *output]
    return {name: [bench.tool, name, *rest] for name, rest in arguments.items() if name in bench.commands}


def run(bench: Bench) -> None:
    heads, rows = [], []
    for shape, (_, limit) in SHAPES.items():
        size = min(LARGE, limit or LARGE) // 10
        small, large = commands(bench, shape, size), commands(bench, shape, 10 * size)
        heads = ["Shape", "N", *(f"`{name}`" for name in small)]
        rows.append([shape, f"{size:,}", *(growth(small[name], large[name]) for name in small)])
    print_table("Growth of time and of peak memory from N to 10N, and the time at 10N:", heads, rows)
