"""`from-llvm` and `to-llvm` against llvm-spirv-19. Both sides write to the null device."""

import os

from harness import Bench, Command, Comparison, Target, install_peers

# For each direction: the three largest files that the peer translates.
LARGE_BITCODE = ["hc-m13721-pure-O0.c19", "hc-m00000_a0-pure-O0.c19", "hc-m00000_a0-pure-O0g.c19"]
LARGE_MODULES = ["hc-m13721-pure-O0.c22", "hc-m13721-pure-O0.c19", "hc-m00000_a0-pure-O0g.c19"]
SMALL = "dt-bloom-O2.c19"


def run(bench: Bench) -> None:
    install_peers("llvm")
    table = Comparison()
    for command, flags, ending, large in [
        ("from-llvm", [], "bc", LARGE_BITCODE),
        ("to-llvm", ["-r"], "spv", LARGE_MODULES),
    ]:
        for name in [*large, SMALL]:
            files: Command = [bench.kernels / f"{name}.{ending}", "-o", os.devnull]
            ours, peer = [bench.tool, command, *files], ["llvm-spirv-19", *flags, *files]
            if name == SMALL:
                table.add(f"`{command}`, {name}", ours, peer, Target(5, 10))
            else:
                ratio = table.add(f"`{command}`, {name}", ours, peer, Target(8, 15), Target(3, 5))
                bench.headlines[f"{command}, against llvm-spirv"].append(ratio)
    table.show("llvm-spirv-19")
