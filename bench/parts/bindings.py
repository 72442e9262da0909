"""Calls through C and Python against the same calls in Rust, and validation against libSPIRV-Tools."""

import ctypes
import importlib
import sys
import timeit
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from types import ModuleType

from harness import (
    HERE,
    PEERS,
    Bench,
    BenchError,
    Target,
    install_peers,
    milliseconds,
    output_of,
    print_table,
)

ROOT = HERE.parent
KERNELS = ROOT / "python/tests/kernels.spvasm"
SPV_ENV_UNIVERSAL_1_6 = 24
INDENT_AND_FRIENDLY_NAMES = 1 << 3 | 1 << 6
PARTIAL_LIBRARY = 1 | 2
ROUNDS = 15

Size = ctypes.c_size_t


def timed(work: Callable[[], object], calls: int = 1) -> Callable[[], float]:
    return lambda: timeit.timeit(work, number=calls) / calls


def best_in_turns(*timers: Callable[[], float]) -> list[float]:
    """The least seconds of each, over rounds in which they take turns."""
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


class Library:
    """Any library with the ABI of libspirv.h."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.spvContextCreate.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.library.spvContextCreate(SPV_ENV_UNIVERSAL_1_6))

    def call(self, name: str, *arguments: object) -> None:
        if code := getattr(self.library, name)(*arguments, None):
            raise BenchError(f"{name} gave {code}")

    def make(self, kind: str, name: str, *arguments: object, last: Sequence[object] = ()) -> None:
        """Calls a function that gives a result of this kind, and destroys that."""
        result = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(result), *last)
        getattr(self.library, f"spv{kind}Destroy")(result)

    def validate(self, binary: bytes) -> None:
        self.call("spvValidateBinary", self.context, binary, Size(len(binary) // 4))

    def calls(self, binary: bytes, text: bytes, bitcode: bytes) -> dict[str, Callable[[], object]]:
        context, make, words = self.context, self.make, (binary, Size(len(binary) // 4))
        self.library.spvOptimizerCreate.restype = ctypes.c_void_p
        optimizer = ctypes.c_void_p(self.library.spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6))
        self.library.spvOptimizerRegisterPerformancePasses(optimizer)
        inputs = (Size * 2)(Size.from_buffer(ctypes.c_char_p(binary)), words[1])
        return {
            "assemble": lambda: make("Binary", "spvTextToBinary", context, text, Size(len(text))),
            "disassemble": lambda: make(
                "Text", "spvBinaryToText", context, *words, INDENT_AND_FRIENDLY_NAMES
            ),
            "validate": lambda: self.validate(binary),
            "link": lambda: make("Binary", "spirvkit_link", context, inputs, Size(1), PARTIAL_LIBRARY),
            "optimize": lambda: make("Binary", "spvOptimizerRun", optimizer, *words),
            "reflect": lambda: make("Text", "spirvkit_reflect", *words, None, Size(0)),
            "to_llvm": lambda: make("Text", "spirvkit_to_llvm", *words, None),
            "from_llvm": lambda: make(
                "Binary", "spirvkit_from_llvm", bitcode, Size(len(bitcode)), 0, None, last=[None]
            ),
        }


def build_package(bench: Bench) -> ModuleType:
    settings = f"build-args=--profile {bench.profile} --target-dir {ROOT / 'target'}"
    output_of(
        [sys.executable, "-m", "pip", "install", "-q", "-t", bench.scratch / "site", "-C", settings, ROOT]
    )
    sys.path.insert(0, str(bench.scratch / "site"))
    return importlib.import_module("spirvkit")


@contextmanager
def direct_calls(bench: Bench) -> Iterator[Callable[[str], float]]:
    """Gives a function that has benches/direct.rs time a call."""
    cargo = ["cargo", "bench", "-q", "-p", "spirvkit-capi", "--bench", "direct", "--profile", bench.profile]
    command = [*cargo, "--", str(bench.modules[0]), str(KERNELS)]
    with Popen(command, cwd=ROOT, stdin=PIPE, stdout=PIPE, text=True) as process:

        def seconds(name: str) -> float:
            print(name, file=process.stdin, flush=True)
            if not (process.stdout and (line := process.stdout.readline())):
                raise BenchError(f"the call {name} failed in Rust")
            return float(line)

        yield seconds


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs"


def large_module(path: Path, rust: Callable[[str], float], c: Library, python: ModuleType) -> None:
    binary = path.read_bytes()
    text, bitcode = python.disassemble(binary), python.to_llvm(binary)
    in_python = {
        "assemble": partial(python.assemble, text),
        "validate": partial(python.validate, binary, compat=True),
        "link": partial(python.link, [binary], create_library=True, allow_partial_linkage=True),
        "from_llvm": partial(python.from_llvm, bitcode),
    }
    rows = []
    for name, in_c in c.calls(binary, text.encode(), bitcode).items():
        call = in_python.get(name) or partial(getattr(python, name), binary)
        direct, *others = best_in_turns(partial(rust, name), timed(in_c), timed(call))
        rows.append([name, milliseconds(direct), *(f"{seconds / direct - 1:+.0%}" for seconds in others)])
    print_table(f"{path.name} (limit: +10%):", ["Call", "Rust", "C", "Python"], rows)


def small_shaders(bench: Bench, c: Library) -> None:
    peer, rows = Library(PEERS / "spirv-tools/lib/libSPIRV-Tools-shared.so"), []
    for shader in sorted(bench.shader_files, key=lambda path: abs(path.stat().st_size - 2048))[:5]:
        small = shader.read_bytes()
        ours, theirs = best_in_turns(*(timed(partial(own.validate, small), 100) for own in (c, peer)))
        name = f"{shader.name}, {len(small):,} bytes"
        rows.append([name, microseconds(ours), microseconds(theirs), *Target(8, 15).cells(theirs / ours)])
    heads = ["Shader", "spirvkit", "libSPIRV-Tools", "Ratio", "Floor", "Goal", "Met"]
    print_table("Validating the shaders nearest to 2 KB in process, through ctypes:", heads, rows)


def empty_dispatch(rust: Callable[[str], float], python: ModuleType) -> None:
    saxpy, x, y = python.Kernel(KERNELS, "saxpy"), array("f", [0]), array("f", [0])
    direct, through = best_in_turns(
        partial(rust, "dispatch"), timed(lambda: saxpy(2.0, x, y, global_size=1), 2000)
    )
    row = [microseconds(seconds) for seconds in (direct, through, through - direct)]
    print_table(
        "One work-item, with two arrays and a float (limit: 5 µs):", ["Rust", "Python", "Added"], [row]
    )


def run(bench: Bench) -> None:
    install_peers()
    output_of([ROOT / "crates/capi/install.sh", bench.scratch / "c", bench.profile])
    c, python = Library(bench.scratch / "c/lib/libspirvkit.so"), build_package(bench)
    with direct_calls(bench) as rust:
        large_module(bench.modules[0], rust, c, python)
        small_shaders(bench, c)
        empty_dispatch(rust, python)
