"""Inputs for the compute shaders of github.com/SaschaWillems/Vulkan."""

import math
import random
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Resource:
    kind: str
    """A VkDescriptorType without its prefix."""
    file: str
    size: tuple[int, int] | None = None
    """The width and height of an rgba8 image."""


@dataclass
class Case:
    name: str
    """The shader's path, without its ending."""
    groups: tuple[int, int]
    local: tuple[int, int]
    resources: list[Resource]
    """For the bindings 0, 1 and so on."""
    push: int | None = None
    constant: int | None = None
    """Specialisation constant 0."""

    @property
    def invocations(self) -> int:
        return math.prod(self.groups + self.local)


def floats(values: Iterable[float]) -> bytes:
    return b"".join(struct.pack("f", value) for value in values)


class Inputs:
    def __init__(self, folder: Path) -> None:
        self.folder, self.count, self.random = folder, 0, random.Random(1)

    def resource(self, kind: str, data: bytes, size: tuple[int, int] | None = None) -> Resource:
        self.count += 1
        path = self.folder / f"resource{self.count}.bin"
        path.write_bytes(data)
        return Resource(kind, str(path), size)

    def storage(self, data: bytes) -> Resource:
        return self.resource("STORAGE_BUFFER", data)

    def uniform(self, data: bytes) -> Resource:
        return self.resource("UNIFORM_BUFFER", data)

    def noise(self, count: int, scale: float = 1) -> bytes:
        return floats(self.random.uniform(-scale, scale) for _ in range(count))

    def image(self, side: int) -> Resource:
        return self.resource("STORAGE_IMAGE", self.random.randbytes(4 * side * side), (side, side))

    def cloth(self) -> Case:
        side, step = 300, 5 / 299
        corners = ([x * step - 2.5, -0.6, y * step - 2.5, 1] for y in range(side) for x in range(side))
        particles = b"".join(floats(corner) + self.noise(12, 0.1) for corner in corners)
        springs = floats(
            [1e-4, 0.1, 2000, 0.25, step * 0.9, step * 0.9, step * 1.3, 1, 0, 0, 0, 0, 0, 9.8, 0, 0]
        )
        settings = self.uniform(springs + struct.pack("4i", side, side, 0, 0))
        resources = [self.storage(particles), self.storage(bytes(len(particles))), settings]
        return Case("computecloth/cloth", (side // 10, side // 10), (10, 10), resources, push=1)

    def cull(self) -> Case:
        count = 1 << 18
        planes = [[sign * (axis == at) for at in range(3)] + [40] for axis in range(3) for sign in (1, -1)]
        scene = self.uniform(bytes(144) + floats(value for plane in planes for value in plane))
        levels = b"".join(struct.pack("2I2f", 100 * level, 99, 10 * level + 10, 0) for level in range(6))
        instances, draws = self.storage(self.noise(4 * count, 50)), self.storage(bytes(20 * count))
        resources = [instances, draws, scene, self.storage(bytes(28)), self.storage(levels)]
        return Case("computecullandlod/cull", (count // 16, 1), (16, 1), resources)

    def fibonacci(self) -> Case:
        # Zero and one are their own results, and five too, so every dispatch has the same work.
        count = 65535
        values = b"".join(
            struct.pack("I", self.random.choice([0, 1, 2, 3, 4, 5, 5, 5])) for _ in range(count)
        )
        return Case("computeheadless/headless", (count, 1), (1, 1), [self.storage(values)], constant=count)

    def bodies(self, name: str, count: int) -> Case:
        settings = self.uniform(struct.pack("fi3f12x", 0.01, count, 0.002, 0.75, 0.05))
        return Case(
            f"computenbody/{name}",
            (count // 256, 1),
            (256, 1),
            [self.storage(self.noise(8 * count)), settings],
        )

    def particles(self) -> Case:
        count = 1 << 18
        settings = self.uniform(struct.pack("3fi", 0.02, 0.3, -0.2, count))
        resources = [self.storage(self.noise(8 * count)), self.storage(bytes(32 * count)), settings]
        return Case("computeparticles/particle", (count // 256, 1), (256, 1), resources)

    def rays(self) -> Case:
        spheres = [[1.75, -0.5, 0, 1], [0, 1, -0.5, 1], [-1.75, -0.75, -0.5, 1.25]]
        walls = [[sign * (axis == at) for at in range(3)] + [4.5] for axis in range(3) for sign in (1, -1)]
        objects = b"".join(
            struct.pack(
                "8f2i8x",
                *shape,
                *(self.random.random() for _ in range(3)),
                32,
                number,
                number >= len(spheres),
            )
            for number, shape in enumerate(spheres + walls)
        )
        view = self.uniform(floats([0.5, 1.5, 2, 1, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0.5, 0, 10]) + bytes(64))
        return Case(
            "computeraytracing/raytracing", (32, 32), (16, 16), [self.image(512), view, self.storage(objects)]
        )

    def convolution(self, name: str) -> Case:
        return Case(f"computeshader/{name}", (64, 64), (16, 16), [self.image(1024), self.image(1024)])


def make_cases(folder: Path) -> list[Case]:
    """Writes the inputs into `folder`."""
    inputs = Inputs(folder)
    return [
        inputs.cloth(),
        inputs.cull(),
        inputs.fibonacci(),
        inputs.bodies("particle_calculate", 1 << 12),
        inputs.bodies("particle_integrate", 1 << 18),
        inputs.particles(),
        inputs.rays(),
        *(inputs.convolution(name) for name in ("edgedetect", "emboss", "sharpen")),
    ]
