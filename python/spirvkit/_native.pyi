from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, SupportsIndex, TypeAlias, TypedDict, Unpack, final, overload

from typing_extensions import Buffer

_Source: TypeAlias = str | Buffer | PathLike[str] | Module
_Constants: TypeAlias = Mapping[int, bool | int | float]
_Sizes: TypeAlias = SupportsIndex | Sequence[int]

class _Rules(TypedDict, total=False):
    relax_logical_pointer: bool
    relax_block_layout: bool
    uniform_buffer_standard_layout: bool
    scalar_block_layout: bool
    workgroup_scalar_block_layout: bool
    skip_block_layout: bool
    relax_struct_store: bool
    allow_local_size_id: bool
    allow_offset_texture_operand: bool
    allow_vulkan_32_bit_bitwise: bool
    before_hlsl_legalization: bool
    max_struct_members: int
    max_struct_depth: int
    max_local_variables: int
    max_global_variables: int
    max_switch_branches: int
    max_function_args: int
    max_control_flow_nesting_depth: int
    max_access_chain_indexes: int
    max_id_bound: int
    buffer_descriptor_layout: tuple[int, int]
    image_descriptor_layout: tuple[int, int]
    sampler_descriptor_layout: tuple[int, int]
    tensor_descriptor_layout: tuple[int, int]

VERSION: str

def assemble(
    text: str | Buffer | PathLike[str], *, env: str | None = None, preserve_numeric_ids: bool = False
) -> bytes: ...
def disassemble(
    module: _Source,
    *,
    raw_ids: bool = False,
    header: bool = True,
    indent: bool = True,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    offsets: bool = False,
    comments: bool = False,
) -> str: ...
def validate(
    module: _Source,
    *,
    env: str | None = None,
    compat: bool = False,
    allow: Sequence[str] = ...,
    **options: Unpack[_Rules],
) -> None: ...
def link(
    modules: Sequence[_Source],
    *,
    env: str | None = None,
    create_library: bool = False,
    allow_partial_linkage: bool = False,
) -> bytes: ...
def optimize(
    module: _Source,
    passes: Sequence[str] = ...,
    *,
    env: str | None = None,
    spec: _Constants | None = None,
    preserve_bindings: bool = False,
    preserve_interface: bool = False,
    preserve_spec_constants: bool = False,
    **options: Unpack[_Rules],
) -> bytes: ...
def reflect(module: _Source, *, spec: _Constants | None = None) -> dict[str, Any]: ...
def from_llvm(
    bitcode: Buffer | PathLike[str], *, max_version: str | None = None, extensions: str | None = None
) -> bytes: ...
@overload
def to_llvm(
    module: _Source,
    *,
    text: Literal[False] = False,
    builtins: str | None = None,
    spec: _Constants | None = None,
) -> bytes: ...
@overload
def to_llvm(
    module: _Source, *, text: Literal[True], builtins: str | None = None, spec: _Constants | None = None
) -> str: ...
def enumerations() -> list[tuple[str, bool]]: ...
def enumerants(name: str) -> list[tuple[str, int]]: ...
def main(arguments: Sequence[str]) -> int: ...

@final
class Module:
    def __new__(cls, module: _Source) -> Self: ...
    @property
    def version(self) -> tuple[int, int]: ...
    @property
    def generator(self) -> int: ...
    @property
    def bound(self) -> int: ...
    def definition(self, id: int) -> Instruction | None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Instruction: ...
    def __iter__(self) -> Iterator[Instruction]: ...
    def __bytes__(self) -> bytes: ...

@final
class Instruction:
    @property
    def index(self) -> int: ...
    @property
    def op(self) -> int: ...
    @property
    def result(self) -> int | None: ...
    @property
    def result_type(self) -> int | None: ...
    @property
    def words(self) -> list[int]: ...
    @property
    def operands(self) -> list[tuple[str, int | float | str | tuple[int, ...]]]: ...

@final
class Local:
    def __new__(cls, size: int) -> Self: ...

@final
class Pipe:
    def __new__(cls, packet_size: int, capacity: int) -> Self: ...
    def write(self, packets: object) -> None: ...
    def drain(self) -> bytes: ...

@final
class Kernel:
    def __new__(
        cls,
        module: _Source,
        entry: str | None = None,
        *,
        spec: _Constants | None = None,
        check_races: bool = False,
        check_uninit: bool = False,
        subgroup_size: int | None = None,
    ) -> Self: ...
    @property
    def signature(self) -> str: ...
    def __call__(
        self,
        *arguments: object,
        global_size: _Sizes,
        local_size: _Sizes | None = None,
        offset: _Sizes | None = None,
        threads: int | None = None,
        timeout: float | None = None,
    ) -> str: ...
