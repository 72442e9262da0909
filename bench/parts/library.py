"""The library against peer crates: one program in library/src/bin for each comparison."""

from harness import HERE, Bench, Command, output_of

WORKSPACE = HERE / "library"


def run(bench: Bench) -> None:
    arguments: dict[str, Command] = {"read": bench.modules, "edit": bench.modules, "reflect": [bench.shaders]}
    for name in sorted(source.stem for source in (WORKSPACE / "src/bin").glob("*.rs")):
        cargo = ["cargo", "run", "--quiet", "--profile", bench.profile, "--bin", name, "--"]
        report = output_of([*cargo, *arguments.get(name, [])], cwd=WORKSPACE)
        print(f"\n### {name}\n")
        print(report.rstrip() if report.startswith("|") else f"```text\n{report}```", flush=True)
