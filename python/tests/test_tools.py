"""The functions that mirror the program's commands, and the program itself."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import spirvkit
from spirvkit import spec

KERNELS = Path(__file__).with_name("kernels.spvasm")
LIBRARY = """OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %v LinkageAttributes "v" {}
%int = OpTypeInt 32 1
%pair = OpTypeStruct %int %int
%pointer = OpTypePointer Private %pair
%v = OpVariable %pointer Private
"""


def test_every_form_of_a_module_gives_the_same_text(tmp_path: Path) -> None:
    binary, file = spirvkit.assemble(KERNELS), tmp_path / "kernels.spv"
    file.write_bytes(binary)
    text = spirvkit.disassemble(binary, raw_ids=True)
    assert spirvkit.assemble(text, preserve_numeric_ids=True) == binary
    for form in (
        KERNELS,
        file,
        bytearray(binary),
        np.frombuffer(binary, np.uint32).data,
        spirvkit.Module(file),
    ):
        assert spirvkit.disassemble(form, raw_ids=True) == text


def test_mistakes_in_text_have_places() -> None:
    with pytest.raises(spirvkit.AssemblyError, match="Shader") as raised:
        spirvkit.assemble("OpNop\nOpCapability Shadr")
    assert [(found.line, found.column) for found in raised.value.diagnostics] == [(2, 14)]


def test_validation_takes_options_and_carries_diagnostics() -> None:
    text = LIBRARY.format("Export")
    spirvkit.validate(text)
    with pytest.raises(spirvkit.ValidationError) as raised:
        spirvkit.validate(text, max_struct_members=1)
    [found] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (found.rule, found.line, found.index) == ("limit-struct", 6, 5)
    spirvkit.validate(text, max_struct_members=1, allow=["limit-struct"])
    with pytest.raises(spirvkit.ValidationError, match="Linkage"):
        spirvkit.validate(text, env="vulkan1.3")


def test_wrong_input_and_options_are_named() -> None:
    with pytest.raises(spirvkit.Error, match="not SPIR-V"):
        spirvkit.disassemble(bytes(20))
    with pytest.raises(spirvkit.UsageError, match="metal"):
        spirvkit.validate(KERNELS, env="metal")
    with pytest.raises(spirvkit.UsageError, match="--loop-fission"):
        spirvkit.optimize(KERNELS, ["--loop-fission"])
    with pytest.raises(TypeError, match="relaxed"):
        spirvkit.validate(KERNELS, relaxed=True)  # type: ignore[call-arg]


def test_linking() -> None:
    linked = spirvkit.link([LIBRARY.format("Import"), LIBRARY.format("Export")], create_library=True)
    assert spirvkit.disassemble(linked).count("OpVariable") == 1
    with pytest.raises(spirvkit.Error, match="module 0"):
        spirvkit.link([LIBRARY.format("Import")])


def test_optimising_and_reflecting() -> None:
    assert [constant["id"] for constant in spirvkit.reflect(KERNELS)["spec_constants"]] == [3]
    optimized = spirvkit.optimize(KERNELS, spec={3: 41})
    assert spirvkit.reflect(optimized)["spec_constants"] == []
    assert "OpConstant %uint 41" in spirvkit.disassemble(optimized)


def test_a_kernel_runs_after_a_trip_through_llvm() -> None:
    assert "spir_kernel void @saxpy(" in spirvkit.to_llvm(KERNELS, text=True)
    back = spirvkit.from_llvm(spirvkit.to_llvm(KERNELS), max_version="1.2")
    y = np.ones(3, np.float32)
    spirvkit.Kernel(back, "saxpy")(2, np.arange(3, dtype=np.float32), y, global_size=3)
    assert y.tolist() == [1, 3, 5]


def test_instructions_and_enums() -> None:
    module = spirvkit.Module(spirvkit.assemble(LIBRARY.format("Export"), env="spv1.3"))
    assert (module.version, len(module), module.bound) == ((1, 3), 8, 5)
    [variable] = [found for found in module if found.op is spec.Op.OpVariable]
    assert (variable.index, variable.result, variable.result_type) == (module[-1].index, 1, 4)
    assert variable.operands[2][1] is spec.StorageClass.Private
    assert repr(module.definition(2)) == "%2 = OpTypeInt 32 1"
    assert module[3].operands[2] == ("LiteralString", "v")
    assert spec.member("MemoryAccess", 3) == spec.MemoryAccess.Volatile | spec.MemoryAccess.Aligned
    assert spec.member("Op", 9) == 9
    assert all(getattr(spec, name).__members__ for name in dir(spec) if name != "member")


def test_the_program_and_its_links(tmp_path: Path) -> None:
    program = Path(sys.executable).with_name("spirvkit")
    subprocess.run([program, "shims", tmp_path], check=True)
    assembled = subprocess.run([tmp_path / "spirv-as", KERNELS, "-o", "-"], check=True, capture_output=True)
    assert assembled.stdout == spirvkit.assemble(KERNELS)
    refused = subprocess.run([sys.executable, "-m", "spirvkit", "val", "-"], input=b"OpNop", check=False)
    assert refused.returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path: Path, encoding: str) -> None:
    text, saved = "OpCapability Shader\nOpMemoryModel\tLogical GLSL450", tmp_path / "saved"
    binary = spirvkit.assemble(text)
    for contents in text, binary.hex("\n", 4):
        saved.write_text(contents, encoding, newline="\r\n")
        assert bytes(spirvkit.Module(saved)) == binary


def test_long_text_keeps_its_characters() -> None:
    names = ["a" * 40] * 30_000 + ["größe" * 8] * 30_000 + ["𝛼" * 10] * 30_000
    text = "".join(f'OpSourceExtension "{name}"\n' for name in names)
    is_same = spirvkit.disassemble(spirvkit.assemble(text), header=False, indent=False) == text
    assert is_same
