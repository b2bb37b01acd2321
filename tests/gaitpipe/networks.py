"""Networks so simple that their files are written here, without ONNX's own library."""

from pathlib import Path

import numpy as np

from gaitpipe.stages.templates.embedding import INPUT


def number(value):
    """A protocol buffer's varint: seven bits a byte, with the top bit set in all but the last."""
    if value < 128:
        return bytes([value])
    return bytes([value % 128 + 128]) + number(value // 128)


def field(tag, *content):
    """A field of a protocol buffer, holding a number, text or more fields."""
    if isinstance(content[0], int):
        return number(8 * tag) + number(content[0])
    data = b"".join(each.encode() if isinstance(each, str) else each for each in content)
    return number(8 * tag + 2) + number(len(data)) + data


# The numbers below are the tags of the fields in onnx.proto.


def node(operation, inputs, output):
    return field(1, *(field(1, name) for name in inputs), field(2, output), field(4, operation))


def constant(name, values):
    int64 = field(2, 7)
    data = np.array(values, "<i8").tobytes()
    return field(5, field(1, len(values)), int64, field(8, name), field(9, data))


def port(tag, name, shape):
    """A graph's input or output: a tensor of floats, in a batch of one."""
    float32 = field(1, 1)
    sizes = field(2, *(field(1, field(1, size)) for size in (1, *shape)))
    return field(tag, field(1, name), field(2, field(1, float32, sizes)))


def network(name="mine.onnx", operations=("Sigmoid",), takes=INPUT, gives=(15, 64 * 48)):
    """It applies the operations to its input and reshapes it, so that each plane is a part."""
    nodes = [node(each, [f"x{n}"], f"x{n + 1}") for n, each in enumerate(operations)]
    reshape = node("Reshape", [f"x{len(nodes)}", "shape"], "y")
    shape = constant("shape", [1, *gives])
    graph = field(7, *nodes, reshape, shape, port(11, "x0", takes), port(12, "y", gives))
    format_version = field(1, 8)
    operator_set = field(8, field(2, 17))
    Path(name).write_bytes(format_version + graph + operator_set)
    return name
