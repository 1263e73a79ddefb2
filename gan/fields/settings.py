"""What can be set for the field editor. Light to import: no torch."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Costs:
    """Weights of the penalties on an edit. Their ratios decide by which means it moves a trait."""

    warp: float = 0.05
    bend: float = 1.5
    bone: float = 4.0
    """Moving the brows, eyes and nose, by which people are recognised."""
    shade: float = 0.6
    feature_shade: float = 2.0
    tint: float = 0.16
    contrast: float = 0.075
    roughness: float = 2.0


@dataclass(frozen=True)
class FieldSettings:
    guides: tuple[str, ...] = ("convnext", "vit", "dinov2")
    gauge: str = "resnet18"
    """Measures how each edit moves the other traits, for --hold. It gives no gradients."""
    judge: str = "resnet50"
    side: int = 160
    width: int = 16
    depth: int = 4
    steps: int = 2400
    batch_size: int = 8
    template_rate: float = 0.03
    network_rate: float = 1e-3
    critic_rate: float = 2e-3
    critic_weight: float = 0.1
    costs: Costs = field(default_factory=Costs)
