"""Two-headed discriminators: shared convolutions, a critic, and a head that reads the labels."""

from itertools import pairwise

from torch import Tensor, nn

from gan.gsc import LEAK, doubling_widths
from gan.thesis.layers import HalvingConv, InstanceNorm
from gan.thesis.settings import ThesisSettings

GANIMATION_LEAK = 0.01


class Discriminator(nn.Module):
    """D_conv, D_critic and D_attr of section 3.3."""

    def __init__(self, shared: nn.Module, critic: nn.Module, labels: nn.Module) -> None:
        super().__init__()
        self.shared, self.critic, self.labels = shared, critic, labels


class _Flatten(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)  # as they lie in memory


def build_discriminator(settings: ThesisSettings, traits: int) -> Discriminator:
    build = _ganimation if settings.architecture == "ganimation" else _thesis
    return build(settings, traits, settings.side >> settings.critic_depth)


def _thesis(settings: ThesisSettings, traits: int, last_side: int) -> Discriminator:
    widths = doubling_widths(settings.width, settings.critic_depth)
    layers = [
        nn.Sequential(HalvingConv(before, after, False), InstanceNorm(after), nn.LeakyReLU(LEAK))
        for before, after in pairwise([3, *widths])
    ]

    def head(outputs: int) -> nn.Module:
        hidden = nn.Linear(widths[-1] * last_side**2, settings.hidden)
        return nn.Sequential(hidden, nn.LeakyReLU(LEAK), nn.Linear(settings.hidden, outputs))

    return Discriminator(nn.Sequential(*layers, _Flatten()), head(1), head(traits))


def _ganimation(settings: ThesisSettings, traits: int, last_side: int) -> Discriminator:
    """No norm, no limit on the channels, and a critic that scores patches."""
    widths = [settings.width << level for level in range(settings.critic_depth)]
    layers = [
        nn.Sequential(HalvingConv(before, after, True), nn.LeakyReLU(GANIMATION_LEAK))
        for before, after in pairwise([3, *widths])
    ]
    critic = nn.Conv2d(widths[-1], 1, 3, padding=1, bias=False)
    labels = nn.Sequential(_Flatten(), nn.Linear(widths[-1] * last_side**2, traits, bias=False))
    return Discriminator(nn.Sequential(*layers), critic, labels)
