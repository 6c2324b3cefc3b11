"""Train the expression network on the FER+ train split and save its weights."""

import argparse
import time
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ferplus import Split, distort, load_split, standardise
from network import ExpressionNetwork

BATCH = 256
BALANCE = 0.35  # 0 draws faces as they come; 1 draws every expression equally often.


def predict(network: ExpressionNetwork, split: Split) -> Tensor:
    network.eval()
    with torch.no_grad():
        return torch.cat([network(standardise(batch)) for batch in split.images.split(BATCH)])


def accuracy_and_mean_recall(logits: Tensor, truth: Tensor) -> tuple[float, float]:
    right = (logits.argmax(dim=1) == truth).float()
    return float(right.mean()), float((truth.bincount(right) / truth.bincount()).mean())


def mixed_batch(split: Split, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Distorted faces, each blended with a little of another (mixup)."""
    images, shares = standardise(distort(split.images[chosen])), split.shares[chosen]
    blend = 0.5 * torch.rand(len(chosen), 1) ** 4
    return images.lerp(images.roll(1, 0), blend[..., None, None]), shares.lerp(shares.roll(1, 0), blend)


def train(folder: Path, epochs: int, seed: int, weights: Path) -> None:
    torch.manual_seed(seed)
    faces, validation = load_split(folder, "train"), load_split(folder, "validation")
    draw_weights = faces.shares @ faces.shares.mean(dim=0) ** -BALANCE
    network = ExpressionNetwork()
    parameters = dict(network.named_parameters())
    hidden = [parameters.pop(f"layers.{i}.matrix") for i in range(1, len(network.layers))]
    optimisers = [
        torch.optim.Muon(hidden, lr=0.02, weight_decay=0.04, ns_steps=4),
        torch.optim.AdamW(parameters.values(), lr=0.004, weight_decay=0.01),
    ]
    batches = len(faces.images) // BATCH
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 100, 1 - step / (epochs * batches))
        )
        for optimiser in optimisers
    ]
    for epoch in range(1, epochs + 1):
        started = time.perf_counter()
        network.train()
        drawn = torch.multinomial(draw_weights, batches * BATCH, replacement=True)
        for chosen in drawn.split(BATCH):
            images, shares = mixed_batch(faces, chosen)
            network.zero_grad()
            with torch.autocast("cpu", torch.bfloat16):
                logits = network(images)
            torch.autograd.backward(functional.cross_entropy(logits.float(), shares))
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
        accuracy, recall = accuracy_and_mean_recall(predict(network, validation), validation.majority)
        seconds = time.perf_counter() - started
        print(f"epoch {epoch}: accuracy {accuracy:.1%}, mean recall {recall:.1%}, {seconds:.0f} s")
        torch.save(network.state_dict(), weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferplus", type=Path, help="folder with train.npz and validation.npz")
    parser.add_argument("weights", type=Path, help="file to write")
    parser.add_argument("--epochs", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    train(arguments.ferplus, arguments.epochs, arguments.seed, arguments.weights)
