"""What can be set for the field editor. Light to import: no torch."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Costs:
    """Weights of the penalties on an edit. Their ratios decide by which means it moves a trait."""

    likeness: float = 38.0
    """Changing the coarse pattern of light and dark, by any means."""
    warp: float = 0.03
    bend: float = 1.5
    bone: float = 5.0
    """Moving the brows, eyes and nose, by which people are recognised."""
    shade: float = 1.5
    tint: float = 0.2
    contrast: float = 0.04
    roughness: float = 2.0


@dataclass(frozen=True)
class FieldSettings:
    guides: tuple[str, ...] = ("convnext", "vit", "dinov2")
    judge: str = "resnet50"
    side: int = 160
    width: int = 16
    depth: int = 4
    steps: int = 1800
    batch_size: int = 8
    starts_from_shape: bool = False
    """Whether warps begin as the regression of the landmarks on each trait."""
    template_rate: float = 0.03
    network_rate: float = 1e-3
    critic_rate: float = 2e-3
    aim: float = 1.12
    """The guides are asked for this many times the change, since the costs hold an edit back."""
    critic_weight: float = 0.012
    costs: Costs = field(default_factory=Costs)
