"""PredCNN (thesis 2.2): an ImageNet ResNet-50, fine-tuned on continuous or binary labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gan.backbones import standardised
from gan.framing import framed
from gan.runner.hardware import Hardware
from gan.runner.samples import Samples, as_unit_images
from gan.runner.weights import load_weights
from mien_io.model_card import WEIGHTS_NAME, ModelCard, reading_card, whole
from stimuli.editor import Face

KIND = "predcnn"
BACKBONE = "resnet50.a1_in1k"
HIDDEN = 256
BATCH = 32


class PredCnn(nn.Module):
    two_values: Tensor
    """For a binary trait, its two values in SDs; NaN for a continuous one."""

    def __init__(self, backbone: nn.Module, traits: int) -> None:
        super().__init__()
        self.backbone = backbone
        # Without the norm, ResNet's small features would learn far too slowly at the thesis's rate.
        self.head = nn.Sequential(
            nn.LayerNorm(2048), nn.Linear(2048, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, traits)
        )
        self.register_buffer("two_values", torch.full((traits, 2), torch.nan))

    def forward(self, images: Tensor) -> Tensor:
        """Continuous traits in SDs, and binary ones as logits."""
        return self.head(self.backbone(standardised(images, self.backbone))).float()

    def in_sds(self, outputs: Tensor) -> Tensor:
        absent, present = self.two_values.T
        return torch.where(absent.isnan(), outputs, absent.lerp(present, outputs.sigmoid()))


@dataclass(frozen=True)
class CnnPredictor:
    network: PredCnn
    side: int
    hardware: Hardware
    traits: list[str]
    held_out_r2: dict[str, float]
    description = f"PredCNN (fine-tuned {BACKBONE})"

    def prepare(self, face: Face) -> tuple[np.ndarray]:
        return (framed(face, self.side, close=False).image,)

    def rate(self, faces: Sequence[Face]) -> np.ndarray:
        samples = Samples(len(faces), lambda index: self.prepare(faces[index]), keep=False)
        return self.network.in_sds(self.outputs(samples)).cpu().numpy()

    @torch.no_grad()
    def outputs(self, samples: Samples) -> Tensor:
        self.network.eval()
        with self.hardware.autocast():
            batches = samples.in_order(BATCH, self.hardware)
            return torch.cat([self.network(as_unit_images(batch[0])) for batch in batches])


def load_predcnn(folder: Path, card: ModelCard, hardware: Hardware) -> CnnPredictor:
    import timm

    with reading_card(folder):
        side = whole(card.architecture["side"], 32, 1024)
        r2 = {trait: float(card.architecture["held_out_r2"][trait]) for trait in card.traits}
    with torch.device("meta"):
        network = PredCnn(timm.create_model(BACKBONE, num_classes=0), len(card.traits))
    load_weights(network, folder / WEIGHTS_NAME)
    return CnnPredictor(hardware.place(network), side, hardware, card.traits, r2)
