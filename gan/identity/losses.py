"""The losses. The adversarial ones take the discriminator's raw scores."""

from torch import Tensor
from torch.nn.functional import relu, softplus


def discriminator_loss(name: str, real: Tensor, fake: Tensor) -> Tensor:
    if name == "wasserstein":
        return fake.mean() - real.mean()
    if name == "hinge":
        return relu(1 - real).mean() + relu(1 + fake).mean()
    return softplus(-real).mean() + softplus(fake).mean()  # -log D(x) - log(1 - D(G(z)))


def generator_loss(name: str, fake: Tensor) -> Tensor:
    if name == "cross-entropy":
        return softplus(-fake).mean()  # -log D(G(z))
    if name == "log":
        return -softplus(fake).mean()  # log(1 - D(G(z))), the minimax game as it is written
    return -fake.mean()


def redrawing_loss(unclamped: Tensor, real: Tensor) -> Tensor:
    """L1 after clamping, with a gradient even where a pixel is wrong beyond black or white."""
    fixed = unclamped.detach()
    return (fixed.clamp(-1, 1) - real + (unclamped - fixed)).abs().mean()
