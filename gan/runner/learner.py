"""A network with its optimiser: one call computes a loss and takes a step, alone or under DDP."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gan.runner.hardware import Hardware

Losses = tuple[Tensor, dict[str, Tensor]]
"""The total, and its named parts."""


def give_norms_channels_first(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())


class _Objective(nn.Module):
    """DDP expects one forward call for each backward, so a whole loss counts as that call."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, loss: Callable[..., Losses], *arguments: Any) -> Losses:
        return loss(*arguments)


class Learner:
    """The network takes gradients only inside `update`, so other losses can use it for free."""

    def __init__(
        self,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        hardware: Hardware,
        most_gradient: float | None = None,
    ) -> None:
        self.network, self.optimiser, self._most_gradient = network, optimiser, most_gradient
        self._rates = [group["lr"] for group in optimiser.param_groups]
        self._objective: nn.Module = _Objective(network)
        if hardware.processes > 1:
            shared = self._objective = DistributedDataParallel(self._objective)
            # Batch norm's buffers change when a network runs twice before one backward pass.
            # (As an argument, this setting has different names in the versions that we support.)
            shared.broadcast_buffers = False
        if hardware.device.type == "mps":
            # With channels last, batch norm's gradients are wrong there (pytorch/pytorch#175189).
            give_norms_channels_first(network)
        network.requires_grad_(False)

    def update(
        self, loss: Callable[..., Losses], *arguments: Any, rate: float = 1.0
    ) -> dict[str, Tensor]:
        """Lower `loss(*arguments)` by one step, at `rate` times the optimiser's learning rate."""
        self.network.requires_grad_(True)
        total, parts = self._objective(loss, *arguments)
        total.backward()
        self.network.requires_grad_(False)
        if self._most_gradient:
            nn.utils.clip_grad_norm_(self.network.parameters(), self._most_gradient)
        for group, full_rate in zip(self.optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * full_rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        return {name: part.detach() for name, part in parts.items()}
