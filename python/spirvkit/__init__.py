"""The SPIR-V toolchain: assemble, validate, link, optimise, reflect, translate and run."""

from . import _native, spec
from ._native import (
    Instruction,
    Kernel,
    Local,
    Module,
    Pipe,
    assemble,
    disassemble,
    from_llvm,
    link,
    optimize,
    reflect,
    to_llvm,
    validate,
)
from .errors import AssemblyError, Diagnostic, Error, KernelError, UsageError, ValidationError

__version__ = _native.VERSION
__all__ = [
    "AssemblyError",
    "Diagnostic",
    "Error",
    "Instruction",
    "Kernel",
    "KernelError",
    "Local",
    "Module",
    "Pipe",
    "UsageError",
    "ValidationError",
    "assemble",
    "disassemble",
    "from_llvm",
    "link",
    "optimize",
    "reflect",
    "spec",
    "to_llvm",
    "validate",
]
