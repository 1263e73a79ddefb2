"""The paper's networks (its section 3). Labels are one-hot rows, or blends of them."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from gan.identity.settings import Settings
from gan.identity.shape import Shape

DENSE_UNITS = 1024
SLOPE = 0.2


class Stack(nn.Module):
    """Layers in a row, some of which get the labels joined to their input."""

    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__()
        self.shape, self._labels_at = shape, settings.labels_at
        self.layers = nn.ModuleList()
        self._labelled: list[bool] = []

    def add_dense(self, before: int, after: int, *rest: nn.Module) -> None:
        self._add(nn.Linear(before + self._extra_inputs(dense=True), after), *rest)

    def add_conv(self, kind: type[nn.Module], before: int, after: int, *rest: nn.Module) -> None:
        self._add(kind(before + self._extra_inputs(dense=False), after, 4, 2, 1), *rest)

    def _extra_inputs(self, dense: bool) -> int:
        labelled = {"first": not self.layers, "every": True, "dense": dense}[self._labels_at]
        self._labelled.append(labelled)
        return self.shape.identities * labelled

    def _add(self, layer: nn.Module, *rest: nn.Module) -> None:
        nn.init.normal_(layer.get_parameter("weight"), std=0.02)
        nn.init.zeros_(layer.get_parameter("bias"))
        self.layers.append(nn.Sequential(layer, *rest))

    def forward(self, values: Tensor, labels: Tensor) -> Tensor:
        for layer, labelled in zip(self.layers, self._labelled, strict=True):
            values = layer(_joined(values, labels) if labelled else values)
        return values


def _joined(values: Tensor, labels: Tensor) -> Tensor:
    labels = labels.to(values.dtype)
    if values.ndim == 2:
        return torch.cat([values, labels], 1)
    tiled = labels[:, None, None].expand(-1, *values.shape[2:], -1)
    return torch.cat([values.permute(0, 2, 3, 1), tiled], 3).permute(0, 3, 1, 2)


class PaperGenerator(Stack):
    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__(settings, shape)
        units = [settings.noise] + [DENSE_UNITS] * settings.dense_layers
        for before, after in pairwise(units):
            self.add_dense(before, after, nn.BatchNorm1d(after), nn.ReLU())
        if settings.network == "dense":
            picture = nn.Unflatten(1, (shape.channels, shape.side, shape.side))
            self.add_dense(units[-1], shape.values, picture)
            return
        widths = [settings.width * factor for factor in (8, 4, 2, 1)]
        maps = nn.Unflatten(1, (widths[0], shape.cells, shape.cells))
        first = widths[0] * shape.cells**2
        self.add_dense(units[-1], first, maps, nn.BatchNorm2d(widths[0]), nn.ReLU())
        for before, after in pairwise(widths):
            self.add_conv(nn.ConvTranspose2d, before, after, nn.BatchNorm2d(after), nn.ReLU())
        self.add_conv(nn.ConvTranspose2d, widths[-1], shape.channels)

    def start_at(self, brightness: float) -> None:
        """Begin as bright as the data (-1 to 1), or the discriminator wins on that alone."""
        bias = self.layers[-1].get_parameter("0.bias")
        nn.init.constant_(bias, math.atanh(0.99 * brightness))

    def forward(self, values: Tensor, labels: Tensor) -> Tensor:
        return self.shape.cropped(super().forward(values, labels).float().tanh())


class PaperDiscriminator(Stack):
    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self._is_dense, features = settings.network == "dense", shape.values
        if not self._is_dense:
            widths = [shape.channels] + [settings.width * factor for factor in (1, 2, 4, 8)]
            for place, (before, after) in enumerate(pairwise(widths)):
                norm = nn.BatchNorm2d(after) if place else nn.Identity()
                flatten = nn.Flatten() if place == 3 else nn.Identity()
                self.add_conv(nn.Conv2d, before, after, norm, nn.LeakyReLU(SLOPE), flatten)
            features = widths[-1] * shape.cells**2
        # Joined just before a linear output, a label would only add a constant.
        hidden = max(settings.dense_layers, settings.labels_at == "dense")
        units = [features] + [DENSE_UNITS] * hidden
        for before, after in pairwise(units):
            self.add_dense(before, after, nn.LeakyReLU(SLOPE))
        self.add_dense(units[-1], 1)

    def forward(self, values: Tensor, labels: Tensor) -> Tensor:
        values = values.flatten(1) if self._is_dense else self.shape.padded(values)
        return super().forward(values, labels).float()
