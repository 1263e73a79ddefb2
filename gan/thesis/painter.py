"""Runs a trained generator on aligned pictures: one pass of the encoder for all their edits."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gan.runner.hardware import Hardware
from gan.thesis.discriminators import Discriminator
from gan.thesis.generators import Generator
from gan.thesis.updates import as_signed_images

MOST_PIXELS_AT_ONCE = 16 * 128**2


class Encoded(NamedTuple):
    maps: list[Tensor]
    start: Tensor
    """The condition that asks for no change."""
    pixels: int


class Painter:
    def __init__(
        self, generator: Generator, reader: Discriminator | None, traits: int, hardware: Hardware
    ) -> None:
        """`reader` estimates a source's labels, for a generator that takes absolute targets."""
        self.generator, self._reader = generator, reader
        self._traits, self._hardware = traits, hardware
        for network in filter(None, (generator, reader)):
            hardware.place(network).eval().requires_grad_(False)
            # Cast once, where autocast would do so at every call. Norms keep their precision.
            for weight in network.parameters():
                if weight.ndim > 1:
                    weight.data = weight.data.to(hardware.quick_dtype)

    def encode(self, pixels: Tensor) -> Encoded:
        images = as_signed_images(pixels.to(self._hardware.device))
        start = images.new_zeros(len(images), self._traits)
        with self._hardware.autocast():
            if self._reader:
                start = self._reader.labels(self._reader.shared(images)).float()
            return Encoded(self.generator.encode(images), start, pixels.shape[:3].numel())

    def paint(self, encoded: Encoded, differences: Tensor) -> Tensor:
        """For each difference in turn, an edit of each picture, from -1 to 1."""
        return self._decode(self.generator.decode, encoded, differences)

    def residual_features(self, encoded: Encoded, differences: Tensor) -> Tensor:
        return self._decode(self.generator.residual_features, encoded, differences)

    def _decode(
        self, decode: Callable[..., Tensor], encoded: Encoded, differences: Tensor
    ) -> Tensor:
        at_once, parts = max(1, MOST_PIXELS_AT_ONCE // encoded.pixels), []
        for some in differences.to(encoded.start).split(at_once):
            maps = [torch.cat([each] * len(some)) for each in encoded.maps]
            with self._hardware.autocast():
                parts.append(decode(maps, (some[:, None] + encoded.start).flatten(0, 1)))
        return torch.cat(parts)
