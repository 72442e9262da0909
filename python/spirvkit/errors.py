"""Exceptions, and the diagnostics that they carry."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One mistake in a text, one broken rule, or one fault in a kernel."""

    rule: str
    message: str
    line: int | None = None
    """In the assembly text, from 1."""
    column: int | None = None
    index: int | None = None
    """Of the instruction in its `Module`."""
    instruction: str | None = None
    vuid: str | None = None
    source: tuple[str, int] | None = None
    """The file and line that the module's debug information gives."""
    work_item: tuple[int, int, int] | None = None


class Error(Exception):
    """The input cannot be worked with. The base of all of spirvkit's exceptions."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class UsageError(Error, ValueError):
    """Options or arguments do not fit the module."""


class AssemblyError(Error):
    """Assembly text has mistakes."""


class ValidationError(Error):
    """A module breaks rules."""


class KernelError(Error):
    """A kernel is faulty, or ran out of time. `output` is what it printed."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = (), output: str = "") -> None:
        super().__init__(message, diagnostics)
        self.output = output
