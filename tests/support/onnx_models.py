"""Tiny ONNX models, from an input `x` to an output `out`."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node


def model(nodes, output=None, initializers=(), reads=TensorProto.FLOAT):
    output = output or helper.make_tensor_value_info("out", TensorProto.FLOAT, None)
    x = helper.make_tensor_value_info("x", reads, [None, 1])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
    graph = helper.make_graph(nodes, "model", [x], [output], initializers)
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def constant(name, value, dtype=np.float32):
    return node("Constant", [], [name], value=numpy_helper.from_array(np.array(value, dtype)))
