"""`val` against spirv-val, each on one core."""

import os

from harness import Bench, Command, Comparison, Target, install_peers

# A folder of real shaders may hold an invalid one, and then both exit with 1.
ANY_VERDICT = (0, 1)


def run(bench: Bench) -> None:
    install_peers()
    table = Comparison()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        for module in bench.modules:
            ratio = table.add(
                module.stem, [bench.tool, "val", module], ["spirv-val", module], Target(20, 30), Target(3, 5)
            )
            bench.headlines["val, against spirv-val"].append(ratio)
        folder: Command = ["--target-env", "vulkan1.3", bench.shaders]
        work = f"{len(bench.shader_files):,} shaders in one call"
        table.add(
            work, [bench.tool, "val", *folder], ["spirv-val", *folder], Target(8, 15), statuses=ANY_VERDICT
        )
    finally:
        os.sched_setaffinity(0, cores)
    table.show("spirv-val")
