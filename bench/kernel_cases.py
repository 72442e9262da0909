"""The OpenCL kernels that `run` is measured on, with their inputs."""

import hashlib
import random
import struct
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from harness import HERE

SIDE = 1024
HASHCAT = """-DKERNEL_STATIC -DINCLUDE_PATH=. -DXM2S(x)=#x -DM2S(x)=XM2S(x) -DVENDOR_ID=64 -DDEVICE_TYPE=2
-DLOCAL_MEM_TYPE=1 -DCUDA_ARCH=0 -DVECT_SIZE=1 -DDGST_R0=0 -DDGST_R1=3 -DDGST_R2=2 -DDGST_R3=1 -DDGST_ELEM=4
-DKERN_TYPE=0 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0 -DHELPER_LINKAGE=static"""


@dataclass
class Case:
    name: str
    source: Path
    grid: list[int]
    local: list[int]
    specs: list[str]
    output: int
    """The argument that is compared with the peers'."""
    is_float: bool = True
    flags: list[str] = field(default_factory=lambda: ["-cl-std=CL1.2"])
    is_in_mean: bool = True
    stray_share: float = 0
    """The share of work-items that rounding may send another way."""


class Inputs:
    """Files in `folder`, each given as its SPEC."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.random = folder, random.Random(1)

    def file(self, name: str, data: bytes) -> str:
        (self.folder / name).write_bytes(data)
        return f"@{self.folder / name}"

    def zeros(self, words: int) -> str:
        return self.file(f"zeros{words}.bin", bytes(4 * words))

    def unit_floats(self, count: int) -> bytes:
        return array("f", (self.random.random() for _ in range(count))).tobytes()

    def image(self, name: str, texels: bytes) -> str:
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({SIDE}, {SIDE}, 4), }}".ljust(117)
        return "image:" + self.file(name, b"\x93NUMPY\1\0\x76\0" + header.encode() + b"\n" + texels)[1:]


def hashcat(inputs: Inputs, root: Path) -> Case:
    """Finds the password whose MD5 is given: one of 16,384 endings, after one of 64 beginnings."""
    count, beginnings = 16384, [b"%02dpw" % number for number in range(64)]
    words = b"".join(
        (bytes(4) + b"%06d" % item).ljust(256, b"\0") + struct.pack("I", 10) for item in range(count)
    )
    specs = [inputs.zeros(256)] * 25
    specs[0] = inputs.file("passwords.bin", words)
    specs[3] = inputs.file("beginnings.bin", b"".join(beginnings))
    specs[15] = inputs.file("digest.bin", hashlib.md5(b"42pw000017").digest())
    specs[24] = inputs.file("parameters.bin", struct.pack("11I2Q", *[0] * 6, 64, 1, 0, 0, 0, 0, count))
    source = root / "hashcat/OpenCL/m00000_a3-pure.cl"
    return Case("m00000_sxx", source, [count], [256], specs, 14, False, ["-cl-std=CL1.2", *HASHCAT.split()])


def cases(folder: Path, root: Path) -> list[Case]:
    """`root` is the usr/share that make-kernels.sh has unpacked."""
    inputs, items = Inputs(folder), SIDE * SIDE
    texels = inputs.unit_floats(items // 4) * 16
    floats, words = (
        inputs.file("floats.bin", texels),
        inputs.file("words.bin", inputs.random.randbytes(4 * items)),
    )
    picture, canvas = inputs.image("in.npy", texels), inputs.image("out.npy", bytes(16 * items))
    out, wide_out = inputs.zeros(items), inputs.zeros(4 * items)
    line, square, side = ([items], [256]), ([SIDE, SIDE], [16, 16]), f"i32:{SIDE}"
    kinds, others, darktable = (
        HERE / "kernels/kinds.cl",
        HERE / "kernels/others.cl",
        root / "darktable/kernels",
    )
    vignette = [
        "f32x2:0.002,0.002",
        "f32x2:1,1",
        "f32x2:2,0.5",
        "f32:0.4",
        "f32:0.5",
        "f32:-0.5",
        "f32:-0.3",
        "f32:0",
        "i32:1",
    ]
    decompose = [picture, canvas, canvas, side, side, "u32:1", "f32:0.5", floats]
    in_mean = [
        Case(
            "exposure",
            darktable / "basic.cl",
            *square,
            [picture, canvas, side, side, "f32:0.1", "f32:1.5"],
            1,
        ),
        Case("vignette", darktable / "extended.cl", *square, [picture, canvas, side, side, *vignette], 1),
        Case(
            "denoiseprofile_decompose", darktable / "denoiseprofile.cl", [SIDE, 128], [16, 16], decompose, 1
        ),
        hashcat(inputs, root),
        Case("streaming", kinds, *line, ["f32:2", floats, out], 2),
        Case("matrix_product", kinds, [256, 256], [16, 16], [floats, floats, out, "i32:256"], 2),
        Case("divergent_loops", kinds, [512, 512], [16, 16], [out, "i32:512"], 0, False, stray_share=0.01),
        Case("reduction_and_scan", kinds, *line, [words, out, "local:1024"], 1, False),
        Case("atomics", kinds, *line, [words, inputs.zeros(1024)], 1, False),
        Case("transcendental", kinds, *line, [floats, out], 1),
        Case("stencil", kinds, *square, [floats, out, side], 1),
        Case("gather", kinds, *line, [words, floats, out], 2),
        Case("integer_hashing", kinds, *line, [words, out], 1, False),
        Case("vector_types", kinds, *line, [floats, inputs.file("matrix.bin", texels[:64]), wide_out], 2),
        Case("images", HERE / "kernels/images.cl", *square, [picture, canvas], 1),
        Case("sub_groups", HERE / "kernels/sub_groups.cl", *line, [words, out], 1, False, ["-cl-std=CL2.0"]),
    ]
    beside = [
        Case("tiled_product", others, [256, 256], [16, 16], [floats, floats, out, "i32:256"], 2),
        Case("n_body", others, [8192], [256], [floats, out, "i32:512"], 1),
        Case("insertion_sort", others, [65536], [256], [words, out], 1, False),
        Case("grey_bytes", others, *line, [words, out], 1, False),
        Case("collatz", others, [65536], [256], [out], 0, False),
        Case("binary_search", others, [262144], [256], [floats, out], 1, False),
        Case("transpose", others, *square, [floats, out, side], 1),
        Case("doubles", others, *line, [floats, out], 1),
        Case("half_storage", others, [items // 2], [256], [floats, out], 1, False),
        Case("modular_power", others, [65536], [256], [words, out], 1, False),
        Case("local_histogram", others, *line, [words, inputs.zeros(256)], 1, False),
        Case("bitonic_sort", others, [65536], [256], [words, out], 1, False),
        Case("special_functions", others, *line, [floats, out], 1),
        Case("saturating", others, *line, [words, out], 1, False),
        Case("quantise", others, [262144], [256], [floats, out], 1, False),
        Case("sparse_product", others, [65536], [256], [words, floats, out], 2),
        Case("structures", others, [262144], [256], [floats, wide_out], 1),
    ]
    for case in beside:
        case.is_in_mean = False
    return in_mean + beside
