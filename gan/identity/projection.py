"""The default networks: small, without batch norm, and with the identity as a learnt vector."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from gan.identity.paper import SLOPE
from gan.identity.settings import Settings
from gan.identity.shape import Shape

IDENTITY_UNITS = 48
STYLE_UNITS = 128
SUMMARY_UNITS = 128


class StyledGenerator(nn.Module):
    """A variation code and an identity make a style, which starts and scales each layer."""

    spreads: Tensor
    """For each identity, the matrix that turns noise into codes like those of its photos."""

    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__()
        self.shape, self._truncation = shape, settings.truncation
        widths = [settings.width * factor for factor in (4, 4, 2, 1)]
        self.identities = nn.Parameter(torch.randn(shape.identities, IDENTITY_UNITS))
        self.style = nn.Linear(settings.noise + IDENTITY_UNITS, STYLE_UNITS)
        self.start = nn.Linear(STYLE_UNITS, widths[0] * shape.cells**2)
        self.layers = nn.ModuleList(nn.ConvTranspose2d(*each, 4, 2, 1) for each in pairwise(widths))
        self.layers.append(nn.Conv2d(widths[-1], widths[-1], 3, padding=1))
        self.gains = nn.ModuleList(nn.Linear(STYLE_UNITS, w) for w in [*widths[1:], widths[-1]])
        self.paint = nn.ConvTranspose2d(widths[-1], shape.channels, 4, 2, 1)
        self.register_buffer("spreads", torch.eye(settings.noise).repeat(shape.identities, 1, 1))
        for layer in [*self.layers[:-1], self.paint]:
            _start_smooth(layer)

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        codes = self._truncation * self.codes_for(noise, labels)
        return self.from_codes(codes, labels).clamp(-1, 1)

    def codes_for(self, noise: Tensor, labels: Tensor) -> Tensor:
        return torch.einsum("ni,ijk,nk->nj", labels, self.spreads, noise)

    def from_codes(self, codes: Tensor, labels: Tensor) -> Tensor:
        """Not yet clamped. A tanh here would saturate for good on a black ground, as MNIST's."""
        style = _bent(self.style(torch.cat([codes, labels @ self.identities], 1)))
        cells = self.shape.cells
        maps = _bent(self.start(style)).unflatten(1, (cells, cells, -1)).permute(0, 3, 1, 2)
        for layer, gain in zip(self.layers, self.gains, strict=True):
            maps = _bent(layer(maps) * (1 + gain(style))[:, :, None, None])
        return self.shape.cropped(self.paint(maps).float())


def _start_smooth(layer: nn.Module) -> None:
    """Begin as bilinear upsampling, since random 4x4 kernels begin as a chequerboard."""
    weight, taps = layer.get_parameter("weight").data, torch.tensor([0.25, 0.75, 0.75, 0.25])
    mixing = torch.randn(*weight.shape[:2], 1, 1) * (2 / len(weight)) ** 0.5
    weight.copy_(mixing * taps.outer(taps))


def _bent(values: Tensor) -> Tensor:
    return functional.leaky_relu(values, SLOPE)


class ProjectionDiscriminator(nn.Module):
    """Scores the whole picture as one of its identity, and each patch as part of any photo.

    The identity enters as a dot product with the picture's summary (Miyato and Koyama 2018).
    """

    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        widths = [shape.channels] + [settings.width * factor for factor in (1, 2, 3, 4)]
        self.layers = nn.ModuleList(nn.Conv2d(*each, 4, 2, 1) for each in pairwise(widths))
        self.summary = nn.Linear(widths[-1] * shape.cells**2, SUMMARY_UNITS)
        for layer in [*self.layers, self.summary]:
            nn.init.kaiming_normal_(layer.get_parameter("weight"), SLOPE)
        self.patches = nn.Linear(widths[3], 1)
        self.whole = nn.Linear(SUMMARY_UNITS, 1)
        self.projection = nn.Linear(SUMMARY_UNITS, shape.identities, bias=False)
        self.naming = nn.Linear(SUMMARY_UNITS, shape.identities)

    def forward(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The picture's score, its patches' scores, and logits for whom it shows."""
        maps = [self.shape.padded(images)]
        for layer in self.layers:
            maps.append(_bent(layer(maps[-1])))
        summary = _bent(self.summary(maps[-1].permute(0, 2, 3, 1).flatten(1)))
        whole = self.whole(summary) + (self.projection(summary) * labels).sum(1, keepdim=True)
        patches = self.patches(maps[3].permute(0, 2, 3, 1))
        return whole.float(), patches.float(), self.naming(summary).float()
