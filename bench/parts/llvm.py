"""`from-llvm` against llvm-spirv-19. Both sides write to the null device."""

import os

from harness import Bench, Command, Comparison, Target, install_peers

# The three largest files that the peer translates, and a small kernel.
LARGE = ["hc-m13721-pure-O0.c19", "hc-m00000_a0-pure-O0.c19", "hc-m00000_a0-pure-O0g.c19"]
SMALL = "dt-bloom-O2.c19"


def run(bench: Bench) -> None:
    install_peers("llvm")
    table = Comparison()
    for name in [*LARGE, SMALL]:
        files: Command = [bench.kernels / f"{name}.bc", "-o", os.devnull]
        ours, peer = [bench.tool, "from-llvm", *files], ["llvm-spirv-19", *files]
        if name == SMALL:
            table.add(f"`from-llvm`, {name}", ours, peer, Target(5, 10))
        else:
            table.add(f"`from-llvm`, {name}", ours, peer, Target(8, 15), Target(3, 5))
    table.show("llvm-spirv-19")
