"""FER+ faces with their votes as soft labels, and the distortions applied in training."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

CLASS_COUNT = 8  # The last two vote columns are "unknown" and "not a face".


@dataclass(frozen=True)
class Split:
    images: Tensor  # N x 1 x 48 x 48, from 0 to 1
    shares: Tensor  # N x 8, each row summing to 1
    majority: Tensor


def load_split(folder: Path, name: str) -> Split:
    """Faces whose majority vote is one of the eight expressions."""
    with np.load(folder / f"{name}.npz") as stored:
        images, votes = stored["images"], stored["votes"]
    usable = votes.argmax(axis=1) < CLASS_COUNT
    counts = torch.from_numpy(votes[usable, :CLASS_COUNT]).float()
    # A lone vote is mostly noise (Barsoum et al. 2016), so it counts for less.
    weights = torch.where(counts == 1, 0.3, counts)
    return Split(
        images=torch.from_numpy(images[usable]).float().div(255).unsqueeze(1),
        shares=weights / weights.sum(dim=1, keepdim=True),
        majority=counts.argmax(dim=1),
    )


def standardise(images: Tensor) -> Tensor:
    """The same scaling as `standardise: true` in a model card."""
    deviation, mean = torch.std_mean(images, dim=(1, 2, 3), keepdim=True, correction=0)
    return (images - mean) / (deviation + 0.02)


def distort(images: Tensor) -> Tensor:
    """Vary the crop as a face finder does, and the picture as a webcam does."""
    return _occlude(_degrade(_relight(_move(images))))


def _uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1, 1).uniform_(low, high)


def _sometimes(count: int, probability: float) -> Tensor:
    return (torch.rand(count, 1, 1, 1) < probability).float()


def _move(images: Tensor) -> Tensor:
    count = len(images)
    angle = torch.randn(count) * math.radians(8)
    height = torch.empty(count).uniform_(0.8, 1.15)
    mirror = torch.randint(2, (count,)) * 2 - 1
    width = height * torch.empty(count).uniform_(0.92, 1.08) * mirror
    shift = torch.randn(2, count) * 0.07
    cos, sin = angle.cos(), angle.sin()
    matrix = torch.stack([width * cos, -height * sin, shift[0], width * sin, height * cos, shift[1]])
    grid = functional.affine_grid(matrix.T.view(-1, 2, 3), list(images.shape), align_corners=False)
    # Bicubic, because bilinear sampling would show the network only blurred faces.
    moved = functional.grid_sample(images, grid, "bicubic", "border", align_corners=False)
    return moved.clamp(0, 1)


def _relight(images: Tensor) -> Tensor:
    count, ramp = len(images), torch.linspace(-1, 1, images.shape[-1])
    side_light = 1 + _uniform(count, -0.25, 0.25) * ramp
    top_light = 1 + _uniform(count, -0.15, 0.15) * ramp[:, None]
    return (images ** _uniform(count, -0.45, 0.45).exp() * side_light * top_light).clamp(0, 1)


def _degrade(images: Tensor) -> Tensor:
    count = len(images)
    blurred = functional.avg_pool2d(functional.pad(images, (1, 1, 1, 1), "replicate"), 3, 1)
    blur = _sometimes(count, 0.35) * _uniform(count, -0.6, 1)  # Below 0 it sharpens.
    noise = _sometimes(count, 0.25) * _uniform(count, 0, 0.03)
    return images.lerp(blurred, blur) + noise * torch.randn_like(images)


def _occlude(images: Tensor) -> Tensor:
    count, ramp = len(images), torch.linspace(0, 1, images.shape[-1])
    columns = (ramp - _uniform(count, 0, 1)).abs() < _uniform(count, 0.08, 0.24)
    rows = (ramp[:, None] - _uniform(count, 0, 1)).abs() < _uniform(count, 0.08, 0.24)
    return images.lerp(_uniform(count, 0, 1), columns * rows * _sometimes(count, 0.5))
