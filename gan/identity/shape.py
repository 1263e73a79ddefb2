"""The pictures that a network works on: their size, their channels and whom they can show."""

import math
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

STRIDE = 16
"""Convolutional networks halve or double a picture four times."""


@dataclass(frozen=True)
class Shape:
    side: int
    channels: int
    identities: int

    @property
    def values(self) -> int:
        return self.channels * self.side**2

    @property
    def cells(self) -> int:
        """The side of the coarsest feature map."""
        return math.ceil(self.side / STRIDE)

    def padded(self, images: Tensor) -> Tensor:
        return _with_side(images, self.cells * STRIDE)

    def cropped(self, images: Tensor) -> Tensor:
        return _with_side(images, self.side)


def _with_side(images: Tensor, side: int) -> Tensor:
    extra = side - images.shape[-1]
    before = int(extra / 2)
    return functional.pad(images, (before, extra - before) * 2) if extra else images
