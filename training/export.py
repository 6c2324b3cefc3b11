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

MIN_MEAN_RECALL = 0.655


def class_bias(logits: Tensor, truth: Tensor) -> Tensor:
    """Training favours rare expressions. A coarse shift of each wins accuracy back, and keeps recall."""

    def merit(bias: Tensor) -> tuple[float, float]:
        accuracy, recall = accuracy_and_mean_recall(logits + bias, truth)
        return min(recall, MIN_MEAN_RECALL), accuracy

    bias = torch.zeros(logits.shape[1])
    for direction in torch.eye(logits.shape[1]):
        bias = max((bias + shift * direction for shift in (0, 0.15, -0.15, 0.3, -0.3)), key=merit)
    return bias


def temperature(logits: Tensor, truth: Tensor) -> float:
    """The divisor of the logits under which the majority votes are most likely."""
    return min(
        (step / 100 for step in range(30, 200)), key=lambda t: functional.cross_entropy(logits / t, truth)
    )


def to_onnx(network: ExpressionNetwork, divisor: float) -> onnx.ModelProto:
    nodes, constants, last = [], [], "face"

    def add(operator: str, *tensors: Tensor, **attributes: object) -> None:
        nonlocal last
        names = [f"constant{len(constants) + index}" for index in range(len(tensors))]
        constants.extend(
            numpy_helper.from_array(t.detach().numpy().copy(), n) for t, n in zip(tensors, names, strict=True)
        )
        nodes.append(helper.make_node(operator, [last, *names], [last := f"value{len(nodes)}"], **attributes))

    for layer in network.layers:
        norm = layer.norm
        scale = norm.weight / (norm.running_var + norm.eps).sqrt()
        shift = norm.bias - norm.running_mean * scale
        shape = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [layer.stride] * 2}
        # Batch norm folds into the convolution, unless a negative scale would turn the pooling around.
        folds = not layer.pool or bool((scale > 0).all())
        add(
            "Conv",
            *((layer.kernel() * scale[:, None, None, None], shift) if folds else (layer.kernel(),)),
            **shape,
        )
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferplus", type=Path, help="folder with validation.npz")
    parser.add_argument("weights", type=Path, help="what train.py wrote")
    parser.add_argument("model", type=Path, help="ONNX file to write")
    arguments = parser.parse_args()
    trained, validation = ExpressionNetwork(), load_split(arguments.ferplus, "validation")
    trained.load_state_dict(torch.load(arguments.weights))
    trained.head.bias.data += class_bias(predict(trained, validation), validation.majority)
    predicted = predict(trained, validation)
    best = temperature(predicted, validation.majority)
    print(
        "accuracy {:.1%}, mean recall {:.1%}".format(
            *accuracy_and_mean_recall(predicted, validation.majority)
        )
    )
    print(f"temperature {best}")
    onnx.save(to_onnx(trained, best), arguments.model)
