"""Networks so simple that their files are written here, without ONNX's own library."""

from pathlib import Path

import numpy as np

from gaitpipe.stages.templates.embedding import INPUT


def number(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)


def field(tag, *content):
    """A field of a protocol buffer, holding a number, text or more fields."""
    if isinstance(content[0], int):
        return number(8 * tag) + number(content[0])
    data = b"".join(each.encode() if isinstance(each, str) else each for each in content)
    return number(8 * tag + 2) + number(len(data)) + data


def network(name="mine.onnx", operations=("Sigmoid",), takes=INPUT, gives=(15, 64 * 48)):
    """It applies the operations to its input and reshapes it, so that each plane is a part."""

    def port(tag, name, shape):
        sizes = field(2, *(field(1, field(1, size)) for size in (1, *shape)))
        return field(tag, field(1, name), field(2, field(1, field(1, 1), sizes)))

    nodes = [
        field(1, field(1, f"x{n}"), field(2, f"x{n + 1}"), field(4, each))
        for n, each in enumerate(operations)
    ]
    reshape = field(
        1, field(1, f"x{len(nodes)}"), field(1, "shape"), field(2, "y"), field(4, "Reshape")
    )
    sizes = np.array([1, *gives], "<i8")
    shape = field(
        5, field(1, len(sizes)), field(2, 7), field(8, "shape"), field(9, sizes.tobytes())
    )
    graph = field(7, *nodes, reshape, shape, port(11, "x0", takes), port(12, "y", gives))
    Path(name).write_bytes(field(1, 8) + graph + field(8, field(2, 17)))
    return name
