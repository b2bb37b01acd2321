"""Rewrite the refiner's first and last layers as equal ones that OpenCV 5 runs faster.

OpenCV's quick convolutions need several channels on both sides. With 3 inputs and 2 outputs, those two layers
took a third of the network's time.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from gaitpipe.stages.arrays import Floats


def fold_outer_layers(path: Path) -> None:
    """Have both layers work on blocks of 2x2 pixels that are stacked as channels. The file is replaced."""
    model = onnx.load(path)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    first, *middle, last, sigmoid = model.graph.node
    kernel, last_kernel, last_bias = (
        numpy_helper.to_array(tensors[name]) for name in (first.input[1], *last.input[1:])
    )

    def store(name: str, values: Floats) -> None:
        tensors[name].CopyFrom(numpy_helper.from_array(np.ascontiguousarray(values), name))

    # A 5x5 kernel with a stride of 2, padded to 6x6, is a 3x3 kernel over the blocks.
    blocks = np.pad(kernel, ((0, 0), (0, 0), (0, 1), (0, 1))).reshape(*kernel.shape[:2], 3, 2, 3, 2)
    store(first.input[1], blocks.transpose(0, 3, 5, 1, 2, 4).reshape(len(kernel), -1, 3, 3))
    # A transposed 2x2 kernel with a stride of 2 is a 1x1 kernel that gives a whole block.
    store(last.input[1], last_kernel.transpose(1, 2, 3, 0).reshape(-1, len(last_kernel), 1, 1))
    store(last.input[2], np.repeat(last_bias, 4))
    nodes = [
        helper.make_node("SpaceToDepth", first.input[:1], ["blocks"], blocksize=2),
        helper.make_node(
            "Conv", ["blocks", *first.input[1:]], first.output, kernel_shape=[3, 3], pads=[1] * 4
        ),
        *middle,
        helper.make_node("Conv", last.input, ["logits"], kernel_shape=[1, 1]),
        helper.make_node("Sigmoid", ["logits"], ["chances"]),
        helper.make_node("DepthToSpace", ["chances"], sigmoid.output, blocksize=2, mode="CRD"),
    ]
    graph = helper.make_graph(nodes, "refiner", model.graph.input, model.graph.output, list(tensors.values()))
    model.graph.CopyFrom(graph)
    onnx.save(model, path)
