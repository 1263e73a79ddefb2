"""The generator: for a face and a trait, the fields that raise the trait by one unit.

Fields are multiplied by the difference asked for. So no difference is no edit, and the steps of a
continuum lie in order, by construction.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gan.fields.canvas import UNITS, bent
from gan.fields.layout import CHANNELS, SIDE, WARP, Layout, pixel_centres
from gan.gsc import GscNetwork
from gan.runner.samples import as_signed_images
from stimuli.points import COUNT

UNIT_SD = 0.5
"""The change in a trait that training asks of one unit of its fields."""
DAMPING = 0.5
TEMPLATE_SIDES = (6, 12, 24, 48, 96)
# How freely each channel varies at each side. Only shading may draw lines as fine as a wrinkle.
_SMOOTH, _TINT = (1.0, 1.0, 0.6, 0.0, 0.0), (0.5, 0.7, 0.7, 0.3, 0.0)
FREEDOM = (_SMOOTH, _SMOOTH, (0.5, 0.7, 0.7, 0.6, 0.4), _TINT, _TINT, *[_SMOOTH] * 4)


class FieldGenerator(nn.Module):
    response: Tensor
    """How far one unit of each column's trait moves each row's trait, measured after training."""

    def __init__(self, traits: int, width: int, depth: int, shape: np.ndarray) -> None:
        super().__init__()
        self.traits, self.layout = traits, Layout(shape)
        # What the edit of a trait has in common across faces is learnt directly, and so quickly.
        self.templates = nn.ParameterList(
            torch.zeros(traits, CHANNELS, side, side) for side in TEMPLATE_SIDES
        )
        self.network = GscNetwork(traits, width, depth, outputs=traits * CHANNELS)
        for weight in self.network.last.parameters():
            nn.init.zeros_(weight)
        self.register_buffer("response", torch.eye(traits))

    @classmethod
    def blank(cls, traits: int, width: int, depth: int) -> "FieldGenerator":
        """With a stand-in for the mean face: to be counted, or to have its weights loaded."""
        return cls(traits, width, depth, pixel_centres(1, COUNT)[0])

    @torch.no_grad()
    def start_from(self, moves: np.ndarray) -> None:
        """Begin each trait's warp as the one that moves the landmarks so far for each SD."""
        level = TEMPLATE_SIDES.index(24)
        grid, shape = pixel_centres(24, 24), self.layout.shape.numpy()
        for template, move in zip(self.templates[level], moves, strict=True):
            # A warp says where each pixel comes from, so it points against the movement.
            warp = torch.from_numpy(grid - bent(grid, shape, shape + UNIT_SD * move))
            template[WARP] = warp.permute(2, 0, 1) / (DAMPING * UNITS[0] * FREEDOM[0][level])

    def forward(self, views: Tensor, traits: Tensor) -> Tensor:
        """Fields for each view of a face and the trait at the same position in `traits`."""
        encoded = self.network.encoder(as_signed_images(views))
        outputs = self.network.decode(encoded, F.one_hot(traits, self.traits).float())
        own = outputs.unflatten(1, (self.traits, CHANNELS))[torch.arange(len(traits)), traits]
        raw = F.interpolate(own.contiguous(), SIDE, mode="bilinear")
        freedom = raw.new_tensor(FREEDOM)
        for level, template in enumerate(self.templates):
            # Plain indexing would sum its gradients in an order that varies from run to run.
            enlarged = F.interpolate(template.index_select(0, traits), SIDE, mode="bicubic")
            raw = raw + enlarged * freedom[:, level, None, None]
        return self.layout.confine(DAMPING * raw)
