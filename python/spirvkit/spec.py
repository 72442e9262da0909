"""The grammar's enums and masks, such as `Op.OpIAdd` and `StorageClass.Function`, made on first use."""

from enum import IntEnum, IntFlag
from functools import cache
from typing import Any

from . import _native

_IS_MASK = dict(_native.enumerations())


def member(enumeration: str, value: int) -> int:
    """The member of an enum that has this value, or else the plain number."""
    try:
        found: int = _make(enumeration)(value)
    except ValueError:
        return value
    return found


@cache
def _make(name: str) -> Any:  # noqa: ANN401 (the members are not known statically)
    if name not in _IS_MASK:
        raise AttributeError(f"the grammar has no enum {name!r}")
    base: Any = IntFlag if _IS_MASK[name] else IntEnum
    return base(name, _native.enumerants(name), module=__name__)


def __getattr__(name: str) -> Any:  # noqa: ANN401
    return _make(name)


def __dir__() -> list[str]:
    return [*_IS_MASK, "member"]
