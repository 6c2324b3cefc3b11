"""The expression network: plain 3x3 convolutions, which `cv2.dnn` runs fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ferplus import CLASS_COUNT


class Convolution(nn.Module):
    """Convolution, optional pooling, batch norm and ReLU. The kernel is a matrix, for Muon."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, pool: bool = False) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs)
        self.stride, self.pool = stride, pool

    def kernel(self) -> Tensor:
        return self.matrix.view(len(self.matrix), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, maps: Tensor) -> Tensor:
        maps = functional.conv2d(maps, self.kernel(), stride=self.stride, padding=1)
        if self.pool:
            maps = functional.max_pool2d(maps, 2)
        return functional.relu(self.norm(maps))


class ExpressionNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(1, 32, pool=True),  # to 24 x 24
            Convolution(32, 32),
            Convolution(32, 64, pool=True),  # to 12 x 12
            Convolution(64, 64),
            Convolution(64, 64),
            Convolution(64, 128, pool=True),  # to 6 x 6
            Convolution(128, 128),
            Convolution(128, 192, stride=2),  # to 3 x 3
            Convolution(192, 192),
        )
        self.head = nn.Linear(192, CLASS_COUNT)

    def forward(self, images: Tensor) -> Tensor:
        features = self.layers(images).mean(dim=(2, 3))
        logits: Tensor = self.head(functional.dropout(features, 0.2, self.training))
        return logits
