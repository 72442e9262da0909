"""Measure spirvkit against its peers, and print Markdown tables.

The peers are installed on first use under $SPIRVKIT_PEERS (~/.cache/spirvkit-peers), which needs
Debian 12 and micromamba. The kernels are made there too, unless --kernels names them.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import chart
import parts
from harness import Bench, BenchError, build_program, describe_machine


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(parts.__path__)]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("shaders", type=Path, metavar="SHADER_DIR", help="a folder with .spv files below it")
    parser.add_argument("--only", metavar="PART,...", help=f"run only these of {', '.join(names)}")
    parser.add_argument("--kernels", type=Path, metavar="DIR", help="what make-kernels.sh has made")
    parser.add_argument("--tool", type=Path, metavar="PATH", help="measure this, not a new release build")
    parser.add_argument("--profile", default="release", help="the cargo profile for what is built")
    parser.add_argument("--chart", type=Path, metavar="PATH", help="draw the headline ratios into this SVG")
    options = parser.parse_args()
    chosen = options.only.split(",") if options.only else names
    if unknown := sorted(set(chosen) - set(names)):
        parser.error(f"there is no part named {', '.join(unknown)}; the parts are {', '.join(names)}")
    if not any(options.shaders.rglob("*.spv")):
        parser.error(f"there is no .spv file below {options.shaders}")

    status = 0
    with tempfile.TemporaryDirectory(prefix="spirvkit-bench-") as scratch:
        bench = Bench(
            tool=(options.tool or build_program(options.profile)).resolve(),
            shaders=options.shaders.resolve(),
            scratch=Path(scratch),
            profile=options.profile,
            given_kernels=options.kernels,
        )
        print(f"Measured on {describe_machine()}.")
        for name in chosen:
            print(f"\n## {name}", flush=True)
            try:
                importlib.import_module(f"parts.{name}").run(bench)
            except BenchError as error:
                print(f"error: {name}: {error}", file=sys.stderr)
                status = 1
    if options.chart and bench.headlines:
        options.chart.write_text(chart.draw(bench.headlines))
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as failure:
        sys.exit(f"error: {failure}")
