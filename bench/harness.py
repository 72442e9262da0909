"""What the parts share: the inputs, the peers, timing, and tables."""

import os
import platform
import re
import shlex
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("SPIRVKIT_PEERS") or Path.home() / ".cache/spirvkit-peers")
MODULES = ["hc-m13721-pure-O0.c22.spv", "libclc-spirv64.spv", "hcs-m01700_a1-pure-O2.c22.spv"]

Command = Sequence[str | Path]


class BenchError(Exception):
    """Something that a measurement needs has failed."""


def output_of(command: Command, cwd: Path | None = None) -> str:
    """Runs a step that has to succeed. Its messages go to standard error."""
    try:
        return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(str(error)) from error


def build_program(profile: str) -> Path:
    target = HERE.parent / "target"
    output_of(["cargo", "build", "--profile", profile, "--target-dir", target], cwd=HERE.parent)
    return target / ("debug" if profile == "dev" else profile) / "spirvkit"


def install_peers(*groups: str) -> None:
    """Installs SPIRV-Tools and the groups of peers.sh, and takes its settings into os.environ."""
    for setting in shlex.split(output_of([HERE / "peers.sh", *groups])):
        name, is_setting, value = setting.partition("=")
        if is_setting:
            os.environ[name] = value.replace("$PATH", os.environ["PATH"])


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


@dataclass
class Bench:
    tool: Path
    shaders: Path
    scratch: Path
    profile: str
    given_kernels: Path | None
    # What the chart shows: the ratios of each work.
    headlines: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def kernels(self) -> Path:
        """The output of make-kernels.sh."""
        folder = (self.given_kernels or PEERS / "kernels").resolve()
        if not self.given_kernels and not all((folder / name).exists() for name in MODULES):
            output_of([HERE / "make-kernels.sh", folder])
        if missing := [name for name in MODULES if not (folder / name).exists()]:
            raise BenchError(f"{folder} lacks {', '.join(missing)}")
        return folder

    @property
    def modules(self) -> list[Path]:
        """The three benchmark modules, largest first."""
        return [self.kernels / name for name in MODULES]

    @cached_property
    def shader_files(self) -> list[Path]:
        return sorted(self.shaders.rglob("*.spv"))

    @cached_property
    def commands(self) -> list[str]:
        """The commands that this build of the program has."""
        return re.findall(r"^  ([a-z][a-z-]*) ", output_of([self.tool, "--help"]), re.MULTILINE)


def run_once(command: Command, statuses: Sequence[int] = (0,)) -> float:
    """The wall time of a whole process in seconds. What it prints is dropped."""
    arguments = [str(argument) for argument in command]
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    settings = dict(os.environb)
    start = time.perf_counter()
    try:
        process = os.posix_spawnp(arguments[0], arguments, settings, file_actions=silence)
    except OSError as error:
        raise BenchError(str(error)) from error
    status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    seconds = time.perf_counter() - start
    if status not in statuses:
        raise BenchError(f"{shlex.join(arguments)[:300]} exited with {status}")
    return seconds


def wall_time(command: Command, statuses: Sequence[int] = (0,), budget: float = 0.5) -> float:
    """The median of the runs that fit in `budget` seconds: at least 3, or 1 if that takes over 5 s."""
    times = [run_once(command, statuses)]
    while times[0] < 5 and (len(times) < 3 or sum(times) < budget):
        times.append(run_once(command, statuses))
    return statistics.median(times)


def paired_times(ours: Command, peer: Command, statuses: Sequence[int]) -> tuple[float, float]:
    """The medians of rounds that take turns, so that a change in the machine's speed hits both."""
    rounds: list[tuple[float, float]] = []
    start = time.perf_counter()
    while not rounds or (len(rounds) < 9 and time.perf_counter() - start < 4):
        rounds.append((wall_time(ours, statuses, budget=0.05), run_once(peer, statuses)))
    return statistics.median(mine for mine, _ in rounds), statistics.median(theirs for _, theirs in rounds)


def repeats(seconds: float) -> int:
    """How often to repeat a dispatch that takes so long. A short one needs time to spread over the cores."""
    return min(max(int(0.1 / seconds), 5), 300)


def peak_memory(command: Command) -> int:
    """In bytes. GNU time asks, because a child of this script would inherit the script's own peak."""
    timed: Command = ["time", "--format", "\n%M", *command]
    report = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False).stderr
    return int(report.split()[-1]) * 1024


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [heads, ["---"] * len(heads), *rows]:
        print(f"| {' | '.join(row)} |", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 0.01 else 1}f} ms"


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.1f} MB"


def growth(small: Command, large: Command) -> str:
    before, after = wall_time(small, budget=0.02), wall_time(large, budget=0.02)
    return f"{after / before:.1f}x, {peak_memory(large) / peak_memory(small):.1f}x ({milliseconds(after)})"


@dataclass(frozen=True)
class Target:
    """How many times ours should fit into the peer's figure."""

    floor: float
    goal: float | None = None

    def cells(self, ratio: float) -> list[str]:
        verdict = "goal" if self.goal and ratio >= self.goal else "floor" if ratio >= self.floor else "**no**"
        return [f"{ratio:.1f}x", *(f"{bar:g}x" if bar else "" for bar in (self.floor, self.goal)), verdict]


class Comparison:
    """A table of wall times and one of peak memory, with ours beside a peer's."""

    def __init__(self) -> None:
        self.times: list[list[str]] = []
        self.memory: list[list[str]] = []

    def add(
        self,
        work: str,
        ours: Command,
        peer: Command,
        speed: Target,
        memory: Target | None = None,
        statuses: Sequence[int] = (0,),
    ) -> float:
        """Measures both commands, which have to exit with one of `statuses`, and gives the ratio of times."""
        times = paired_times(ours, peer, statuses)
        self.add_times(work, *times, speed)
        if memory:
            mine, theirs = peak_memory(ours), peak_memory(peer)
            self.memory.append([work, megabytes(mine), megabytes(theirs), *memory.cells(theirs / mine)])
        return times[1] / times[0]

    def add_times(self, work: str, ours: float, peer: float, speed: Target) -> None:
        self.times.append([work, milliseconds(ours), milliseconds(peer), *speed.cells(peer / ours)])

    def show(self, peer: str) -> None:
        heads = ["Work", "spirvkit", peer, "Ratio", "Floor", "Goal", "Met"]
        for title, rows in [("Wall time:", self.times), ("Peak memory:", self.memory)]:
            if rows:
                print_table(title, heads, rows)
