"""`dis` and `as` against spirv-dis and spirv-as. Both sides write to the null device."""

import os

from harness import Bench, Command, Comparison, Target, install_peers, output_of

MEMORY = Target(2, 4)


def run(bench: Bench) -> None:
    install_peers()
    table = Comparison()
    small = min(bench.shader_files, key=lambda path: abs(path.stat().st_size - 2048))
    for module in [*bench.modules, small]:
        text = bench.scratch / f"{module.stem}.spvasm"
        output_of(["spirv-dis", module, "-o", text])
        name = f"a shader of {small.stat().st_size:,} bytes" if module == small else module.stem
        for command, source, speed in [("dis", module, Target(20, 30)), ("as", text, Target(12, 20))]:
            files: Command = [source, "-o", os.devnull]
            ours, peer = [bench.tool, command, *files], [f"spirv-{command}", *files]
            if module == small:
                table.add(f"`{command}`, {name}", ours, peer, Target(1, 2))
            else:
                ratio = table.add(f"`{command}`, {name}", ours, peer, speed, MEMORY)
                bench.headlines[f"{command}, against spirv-{command}"].append(ratio)
    table.show("SPIRV-Tools")
