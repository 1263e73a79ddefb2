"""The losses of section 3.4, and GANimation's. All are means, in float32."""

import torch
from torch import Tensor
from torch.nn import functional as F

from gan.runner.learner import Losses
from gan.thesis.settings import ThesisSettings

MASK_WEIGHT = 0.1
MASK_VARIATION_WEIGHT = 1e-5


def label_error(estimates: Tensor, labels: Tensor, binary: bool) -> Tensor:
    """Eqs. 3.7 and 3.8, or STGAN's cross-entropy, over the labels that are not NaN."""
    known, estimates = labels.isfinite(), estimates.float()
    if binary:
        errors = F.binary_cross_entropy_with_logits(
            estimates, (labels > 0).float(), reduction="none"
        )
    else:
        errors = (estimates - labels.nan_to_num()).square()
    return (errors * known).sum() / known.sum().clamp(min=1)


def gradient_penalty(scores: Tensor, mixtures: Tensor) -> Tensor:
    """The last term of eq. 3.6, for the critic's scores of mixtures of photos and edits."""
    (slopes,) = torch.autograd.grad(scores.float().sum(), mixtures, create_graph=True)
    return (torch.linalg.vector_norm(slopes, dim=(1, 2, 3)) - 1).square().mean()


def discriminator_loss(
    real: Tensor, fake: Tensor, penalty: Tensor, error: Tensor, settings: ThesisSettings
) -> Losses:
    """Eq. 3.10. The critic's scores of photos and edits differ by the Wasserstein distance."""
    distance = real.float().mean() - fake.float().mean()
    total = -distance + settings.penalty_weight * penalty + settings.critic_label_weight * error
    return total, {"distance": distance, "penalty": penalty, "labels of photos": error}


def generator_loss(fake: Tensor, error: Tensor, lost: Tensor, settings: ThesisSettings) -> Losses:
    """Eq. 3.11. `lost` is the source minus its reconstruction."""
    reconstruction = lost.abs().mean()  # eq. 3.9
    total = (
        -fake.float().mean()  # eq. 3.5
        + settings.label_weight * error
        + settings.reconstruction_weight * reconstruction
    )
    return total, {"labels of edits": error, "reconstruction": reconstruction}


def mask_cost(mask: Tensor) -> Tensor:
    """GANimation's: a mask should be smooth, and should not keep the whole source."""
    variation = mask.diff(dim=2).abs().sum() + mask.diff(dim=3).abs().sum()
    return MASK_WEIGHT * mask.mean() + MASK_VARIATION_WEIGHT * variation
