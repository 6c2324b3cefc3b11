"""The Muon optimiser (Jordan et al. 2024). PyTorch's own works in bfloat16, which most CPUs only emulate."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps with the paper's coefficients, for a matrix that is wider than tall."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for matrix in group["params"]:
                velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
                velocity.lerp_(matrix.grad, 1 - MOMENTUM)
                direction = _orthogonalise(matrix.grad.lerp(velocity, MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])
