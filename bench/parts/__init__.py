"""One module for each part of the benchmark. Each has `run(bench: Bench) -> None`."""
