"""Calls through C and Python against the same calls in Rust, and validation against libSPIRV-Tools."""

import ctypes
import importlib
import sys
import timeit
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
ROUNDS = 15


def best(work: Callable[[], object], calls: int = 1) -> float:
    return min(timeit.repeat(work, number=calls, repeat=ROUNDS)) / calls


class Library:
    """Any library with the ABI of libspirv.h."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.spvContextCreate.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.library.spvContextCreate(SPV_ENV_UNIVERSAL_1_6))

    def call(self, name: str, data: bytes, count: int, *rest: object) -> None:
        if code := getattr(self.library, name)(self.context, data, ctypes.c_size_t(count), *rest, None):
            raise BenchError(f"{name} gave {code}")

    def validate(self, binary: bytes) -> None:
        self.call("spvValidateBinary", binary, len(binary) // 4)

    def disassemble(self, binary: bytes) -> None:
        text = ctypes.c_void_p()
        self.call("spvBinaryToText", binary, len(binary) // 4, INDENT_AND_FRIENDLY_NAMES, ctypes.byref(text))
        self.library.spvTextDestroy(text)

    def assemble(self, text: bytes) -> None:
        binary = ctypes.c_void_p()
        self.call("spvTextToBinary", text, len(text), ctypes.byref(binary))
        self.library.spvBinaryDestroy(binary)


def build_package(bench: Bench) -> Any:  # noqa: ANN401 (it is not installed where this is checked)
    settings = f"build-args=--profile {bench.profile} --target-dir {ROOT / 'target'}"
    output_of(
        [sys.executable, "-m", "pip", "install", "-q", "-t", bench.scratch / "site", "-C", settings, ROOT]
    )
    sys.path.insert(0, str(bench.scratch / "site"))
    return importlib.import_module("spirvkit")


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs"


def run(bench: Bench) -> None:
    install_peers()
    output_of([ROOT / "crates/capi/install.sh", bench.scratch / "c", bench.profile])
    c, python = Library(bench.scratch / "c/lib/libspirvkit.so"), build_package(bench)
    cargo = ["cargo", "bench", "-q", "-p", "spirvkit-capi", "--bench", "direct", "--profile", bench.profile]
    lines = output_of([*cargo, "--", bench.modules[0], KERNELS], cwd=ROOT).splitlines()
    rust = {name: float(seconds) for name, seconds in map(str.split, lines)}

    binary = bench.modules[0].read_bytes()
    text = python.disassemble(binary).encode()
    calls = {
        "assemble": (lambda: c.assemble(text), lambda: python.assemble(text)),
        "disassemble": (lambda: c.disassemble(binary), lambda: python.disassemble(binary)),
        "validate": (lambda: c.validate(binary), lambda: python.validate(binary, compat=True)),
    }
    rows = [
        [name, milliseconds(rust[name]), *(f"{best(call) / rust[name] - 1:+.0%}" for call in both)]
        for name, both in calls.items()
    ]
    print_table(f"{bench.modules[0].name} (limit: +10%):", ["Call", "Rust", "C", "Python"], rows)

    shader = min(sorted(bench.shaders.rglob("*.spv")), key=lambda path: abs(path.stat().st_size - 2048))
    small, peer = shader.read_bytes(), Library(PEERS / "spirv-tools/lib/libSPIRV-Tools-shared.so")
    ours, theirs = best(lambda: c.validate(small), 200), best(lambda: peer.validate(small), 200)
    row = [shader.name, microseconds(ours), microseconds(theirs), *Target(8, 15).cells(theirs / ours)]
    heads = ["Shader", "spirvkit", "libSPIRV-Tools", "Ratio", "Floor", "Goal", "Met"]
    print_table(f"Validating {len(small)} bytes in process, through ctypes:", heads, [row])

    saxpy, x, y = python.Kernel(KERNELS, "saxpy"), array("f", [0]), array("f", [0])
    through = best(lambda: saxpy(2.0, x, y, global_size=1), 2000)
    row = [microseconds(seconds) for seconds in (rust["dispatch"], through, through - rust["dispatch"])]
    print_table(
        "One work-item, with two arrays and a float (limit: 5 µs):", ["Rust", "Python", "Added"], [row]
    )
