"""Calibrate trained weights on the FER+ validation split, and write them as ONNX."""

import argparse
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from ferplus import load_split
from network import ExpressionNetwork
from train import accuracy_and_mean_recall, predict


def temperature(logits: Tensor, truth: Tensor) -> float:
    """The divisor of the logits under which the majority votes are most likely."""
    return min(
        (step / 100 for step in range(30, 200)), key=lambda t: functional.cross_entropy(logits / t, truth)
    )


def to_onnx(network: ExpressionNetwork, divisor: float) -> onnx.ModelProto:
    nodes, constants, last = [], [], "face"

    def node(operator: str, inputs: list[str], **attributes: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [name := f"value{len(nodes)}"], **attributes))
        return name

    def constant(tensor: Tensor) -> str:
        """Stored in half precision, which halves the file."""
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(tensor.detach().half().numpy(), name))
        return node("Cast", [name], to=TensorProto.FLOAT)

    def add(operator: str, *tensors: Tensor, **attributes: object) -> None:
        nonlocal last
        last = node(operator, [last, *map(constant, tensors)], **attributes)

    for layer in network.layers:
        norm = layer.norm
        scale = norm.weight / (norm.running_var + norm.eps).sqrt()
        shift = norm.bias - norm.running_mean * scale
        shape = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [layer.stride] * 2}
        # Batch norm folds into the convolution, unless a negative scale would turn the pooling around.
        folds = not layer.pool or bool((scale > 0).all())
        weights = (layer.kernel() * scale[:, None, None, None], shift) if folds else (layer.kernel(),)
        add("Conv", *weights, **shape)
        if layer.pool:
            add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
        if not folds:
            add("BatchNormalization", norm.weight, norm.bias, norm.running_mean, norm.running_var)
        add("Relu")
    add("GlobalAveragePool")
    add("Flatten")
    add("Gemm", network.head.weight / divisor, network.head.bias / divisor, transB=1)
    face = helper.make_tensor_value_info("face", TensorProto.FLOAT, ["batch", 1, 48, 48])
    logits = helper.make_tensor_value_info(last, TensorProto.FLOAT, ["batch", 8])
    graph = helper.make_graph(nodes, "expressions", [face], [logits], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def export(folder: Path, weights: Path, model: Path) -> None:
    network, validation = ExpressionNetwork(), load_split(folder, "validation")
    network.load_state_dict(torch.load(weights))
    logits = predict(network, validation)
    accuracy, recall = accuracy_and_mean_recall(logits, validation.majority)
    print(f"accuracy {accuracy:.1%}, mean recall {recall:.1%}")
    onnx.save(to_onnx(network, temperature(logits, validation.majority)), model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferplus", type=Path, help="folder with validation.npz")
    parser.add_argument("weights", type=Path, help="what train.py wrote")
    parser.add_argument("model", type=Path, help="ONNX file to write")
    arguments = parser.parse_args()
    export(arguments.ferplus, arguments.weights, arguments.model)
