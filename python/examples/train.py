"""Fits a curve with a model that has a Slang kernel as one of its layers."""

from pathlib import Path
from typing import Any

import torch

import slangrs

module = slangrs.loadModule(Path(__file__).with_name("bumps.slang"))
sum_bumps = module.sumBumps.autograd(outputs={"y": "x"}, threads="x")


class Model(torch.nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        columns = [torch.linspace(-1, 1, count), torch.full((count,), count / 2), torch.zeros(count)]
        self.bumps = torch.nn.Parameter(torch.stack(columns, dim=1))
        self.stretch = torch.nn.Parameter(torch.tensor(1.0))

    def forward(self, x: torch.Tensor) -> Any:
        return sum_bumps.apply(self.stretch * x, self.bumps)


def train(device: str) -> tuple[float, float]:
    """Gives the first loss and the last."""
    x = torch.linspace(-1, 1, 512, device=device)
    target = torch.sin(7 * x) * torch.exp(x)
    model = Model(12).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    losses = []
    for _ in range(200):
        optimizer.zero_grad()
        loss = (model(x) - target).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses[0], losses[-1]


if __name__ == "__main__":
    first, last = train("cuda" if torch.cuda.is_available() else "cpu")
    print(f"the loss went from {first:.3g} to {last:.3g}")
