"""The generators. Each encodes a picture once, and decodes it for any number of conditions."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gan.gsc import (
    ConditionedConv,
    Encoder,
    GatedSkip,
    GscNetwork,
    doubling_widths,
    for_each_edit,
    upsampling,
)
from gan.thesis.layers import InstanceNorm
from gan.thesis.settings import ThesisSettings

RESIDUAL_BLOCKS = 6


class Generator(nn.Module):
    """Pictures run from -1 to 1, and so do labels."""

    takes_targets = False
    """Whether the condition is the labels wanted, instead of their difference from the source's."""

    def encode(self, images: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def decode(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        """`condition` has a row for each picture, once or several times over."""
        raise NotImplementedError

    def residual_features(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        """Section 4.7: the output without the shallowest skip connection."""
        return self.decode([torch.zeros_like(encoded[0]), *encoded[1:]], condition)


class GscGenerator(Generator):
    def __init__(self, traits: int, width: int, depth: int, unit: type[nn.Module]) -> None:
        super().__init__()
        self.network = GscNetwork(traits, width, depth, unit=unit)

    def encode(self, images: Tensor) -> list[Tensor]:
        return self.network.encoder(images)

    def decode(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        return self.network.decode(encoded, condition).float().tanh()


class GruSkip(nn.Module):
    """Section 4.6: STGAN's two gates inside a GSC module, without the state that they pass on."""

    def __init__(self, deeper_channels: int, channels: int, conditions: int) -> None:
        super().__init__()
        self.upsample = upsampling(deeper_channels, channels)
        self.gates = ConditionedConv(2 * channels, conditions, 2 * channels)
        self.gates_norm = nn.BatchNorm2d(2 * channels)
        self.candidate = ConditionedConv(2 * channels, conditions, channels)
        self.candidate_norm = nn.BatchNorm2d(channels)

    def forward(self, deeper: Tensor, skip: Tensor, difference: Tensor) -> Tensor:
        state = self.upsample(deeper)
        gates = self.gates_norm(self.gates([skip, state], difference))
        reset, update = gates.sigmoid().chunk(2, 1)
        state = for_each_edit(state, difference)
        candidate = self.candidate([skip, reset * state], difference)
        return torch.lerp(state, self.candidate_norm(candidate).tanh(), update)


class _ConditionedUpsampling(nn.Module):
    def __init__(self, channels_in: int, conditions: int, channels_out: int, bias: bool) -> None:
        super().__init__()
        self.upsample = upsampling(channels_in + conditions, channels_out, bias)

    def forward(self, maps: list[Tensor], vector: Tensor) -> Tensor:
        return self.upsample(torch.cat([*maps, _tiled(vector, maps[0])], 1))


def _tiled(vector: Tensor, like: Tensor) -> Tensor:
    tiles = vector.to(like.dtype)[:, :, None, None].expand(-1, -1, *like.shape[2:])
    return tiles.contiguous(memory_format=torch.channels_last)


class TransferUnit(nn.Module):
    """STGAN's selective transfer unit. Returns its output and the state for the next one."""

    def __init__(self, state_channels: int, channels: int, conditions: int) -> None:
        super().__init__()
        self.upsample = _ConditionedUpsampling(state_channels, conditions, channels, bias=True)
        self.gates = nn.Conv2d(2 * channels, 2 * channels, 3, padding=1)
        self.candidate = nn.Conv2d(2 * channels, channels, 3, padding=1)

    def forward(self, state: Tensor, skip: Tensor, difference: Tensor) -> tuple[Tensor, Tensor]:
        upsampled = self.upsample([state], difference)
        reset, update = self.gates(torch.cat([skip, upsampled], 1)).sigmoid().chunk(2, 1)
        state = reset * upsampled
        candidate = self.candidate(torch.cat([skip, state], 1)).tanh()
        return torch.lerp(upsampled, candidate, update), state


class StganGenerator(Generator):
    def __init__(self, traits: int, width: int, depth: int) -> None:
        super().__init__()
        widths = doubling_widths(width, depth)
        self.encoder = Encoder(widths)
        levels = list(pairwise(widths[::-1]))
        self.units = nn.ModuleList(TransferUnit(*level, traits) for level in levels)
        inputs = [widths[-1], *(deeper + skip for deeper, skip in levels)]
        outputs = [*(deeper for deeper, _ in levels), 3]
        self.decoder = nn.ModuleList(
            _ConditionedUpsampling(before, traits, after, bias=after == 3)
            for before, after in zip(inputs, outputs, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels) for channels in outputs[:-1])

    def encode(self, images: Tensor) -> list[Tensor]:
        return self.encoder(images)

    def decode(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        *skips, state = (for_each_edit(each, condition) for each in encoded)
        maps = [state]
        levels = zip(self.decoder[:-1], self.norms, self.units, reversed(skips), strict=True)
        for layer, norm, unit, skip in levels:
            transferred, state = unit(state, skip, condition)
            maps = [norm(layer(maps, condition)).relu(), transferred]
        return self.decoder[-1](maps, condition).float().tanh()


class _Residual(nn.Sequential):
    def __init__(self, channels: int) -> None:
        first, second = (nn.Conv2d(channels, channels, 3, padding=1, bias=False) for _ in range(2))
        super().__init__(*_normalised(first), second, InstanceNorm(channels))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, InstanceNorm(layer.out_channels), nn.ReLU()]


class GanimationGenerator(Generator):
    """It sees the condition from its first layer on, so there is nothing to encode beforehand."""

    takes_targets = True

    def __init__(self, traits: int, width: int, depth: int) -> None:
        super().__init__()
        levels = list(pairwise(width << level for level in range(depth + 1)))
        layers = _normalised(nn.Conv2d(3 + traits, width, 7, padding=3, bias=False))
        for narrow, wide in levels:
            layers += _normalised(nn.Conv2d(narrow, wide, 4, 2, 1, bias=False))
        layers += [_Residual(width << depth) for _ in range(RESIDUAL_BLOCKS)]
        for narrow, wide in reversed(levels):
            layers += _normalised(upsampling(wide, narrow, bias=False))
        self.network = nn.Sequential(*layers, nn.Conv2d(width, 3 + 1, 7, padding=3, bias=False))

    def encode(self, images: Tensor) -> list[Tensor]:
        return [images]

    def decode(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        return self.with_mask(for_each_edit(encoded[0], condition), condition)[0]

    def with_mask(self, images: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The edit, and the attention mask: 1 where the source is kept."""
        colour, mask = self._heads(images, target)
        return torch.lerp(colour, images.float(), mask), mask

    def residual_features(self, encoded: list[Tensor], condition: Tensor) -> Tensor:
        """What the mask lets through of the colours that it paints, on grey."""
        colour, mask = self._heads(for_each_edit(encoded[0], condition), condition)
        return colour * (1 - mask)

    def _heads(self, images: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(torch.cat([images, _tiled(target, images)], 1)).float()
        return outputs[:, :3].tanh(), outputs[:, 3:].sigmoid()


def build_generator(settings: ThesisSettings, traits: int) -> Generator:
    sizes = traits, settings.width, settings.depth
    if settings.architecture == "ganimation":
        return GanimationGenerator(*sizes)
    if settings.architecture == "stgan":
        return StganGenerator(*sizes)
    return GscGenerator(*sizes, GruSkip if settings.architecture == "gsc-gru" else GatedSkip)
