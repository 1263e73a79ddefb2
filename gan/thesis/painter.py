"""Runs a trained generator on aligned pictures: one pass of the encoder for all their edits."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gan.runner.hardware import Hardware
from gan.runner.samples import as_signed_images
from gan.thesis.discriminators import Discriminator
from gan.thesis.generators import Generator

PIXELS_AT_ONCE = {"cpu": 24 * 128**2, "cuda": 192 * 128**2}


class Encoded(NamedTuple):
    maps: list[Tensor]
    start: Tensor
    """The condition that asks for no change."""
    side: int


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
            return Encoded(self.generator.encode(images), start, pixels.shape[1])

    def paint(self, encoded: Encoded, differences: Tensor) -> Tensor:
        """For each difference in turn, an edit of each picture, from -1 to 1."""
        return self._decode(self.generator.decode, encoded, differences)

    def residual_features(self, encoded: Encoded, differences: Tensor) -> Tensor:
        return self._decode(self.generator.residual_features, encoded, differences)

    def _decode(
        self, decode: Callable[..., Tensor], encoded: Encoded, differences: Tensor
    ) -> Tensor:
        """All edits of a few pictures at a time, since edits of one picture share much work."""
        most = PIXELS_AT_ONCE.get(self._hardware.device.type, PIXELS_AT_ONCE["cpu"])
        at_once, rounds = max(1, most // encoded.side**2), []
        for some in differences.to(encoded.start).split(at_once):
            groups = (each.split(at_once // len(some)) for each in (encoded.start, *encoded.maps))
            with self._hardware.autocast():
                parts = [
                    decode(maps, (some[:, None] + start).flatten(0, 1)).unflatten(
                        0, (len(some), -1)
                    )
                    for start, *maps in zip(*groups, strict=True)
                ]
            rounds.append(torch.cat(parts, 1))
        return torch.cat(rounds).flatten(0, 1)
