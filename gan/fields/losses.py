"""Losses of the field editor. Each returns its total and its named parts."""

from torch import Tensor
from torch.nn import functional as F

from gan.fields.blur import blur
from gan.fields.layout import COLOUR, CONTRAST, SHADE, TINT, WARP
from gan.fields.settings import Costs
from gan.runner.learner import Losses


def critic_loss(source_realism: Tensor, edit_realism: Tensor) -> Losses:
    """Relativistic: each patch of an edit is compared with the same patch of its source."""
    loss = F.softplus(edit_realism - source_realism).mean()
    return loss, {"critic": loss}


def generator_loss(
    delivered: Tensor, asked: float, realism_lost: Tensor, critic_weight: float, cost: Tensor
) -> Losses:
    """Eq. 3.11, with a cost of editing where the thesis has its reconstruction loss."""
    miss = (delivered - asked).square().mean()  # eq. 3.8, on the change instead of the rating
    unreal = F.relu(realism_lost).mean()  # nothing is gained by looking more real than the source
    parts = {"shift": delivered.mean(), "unreal": unreal, "cost": cost}
    # The critic's scores spread as it learns, which must not give it ever more say.
    return miss + critic_weight * unreal / unreal.detach().clamp(min=1) + cost, parts


def edit_cost(
    fields: Tensor, sources: Tensor, edits: Tensor, feature_weights: Tensor, costs: Costs
) -> Tensor:
    """A stand-in for the identity that an edit takes away, which needs no face recogniser."""
    energy = fields.square()
    return (
        costs.likeness * _likeness_lost(sources, edits, feature_weights)
        + costs.warp * energy[:, WARP].mean()
        + costs.bend * _roughness(fields[:, WARP])
        + costs.bone * (energy[:, WARP] * feature_weights).mean()
        + costs.shade * energy[:, SHADE].mean()
        + costs.tint * energy[:, TINT].mean()
        + costs.contrast * energy[:, CONTRAST].mean()
        + costs.roughness * (_roughness(fields[:, COLOUR]) + _roughness(fields[:, CONTRAST]) / 4)
    )


def _likeness_lost(sources: Tensor, edits: Tensor, feature_weights: Tensor) -> Tensor:
    """The change in the middle frequencies of brightness, as a share of the face's contrast."""
    change = (edits - sources).mean(1, keepdim=True)
    change = F.interpolate(change, feature_weights.shape, mode="bilinear")
    pattern = blur(change, 1.0) - blur(change, 8.0)
    contrast = sources.mean(1).var((1, 2)) + 0.01
    return ((pattern.square() * (feature_weights + 0.15)).mean((1, 2, 3)) / contrast).mean()


def _roughness(fields: Tensor) -> Tensor:
    return fields.diff(dim=-1).square().mean() + fields.diff(dim=-2).square().mean()
