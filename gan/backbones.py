"""Frozen networks that turn a face into feature maps: pretrained ones, and one that needs none."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gan.runner.hardware import Hardware
from mien_io.errors import MienError

EDGES = "edges"


@dataclass(frozen=True)
class BackboneSpec:
    name: str
    """timm's name for the network, or EDGES."""
    side: int
    layers: tuple[int, ...]
    grids: tuple[int, ...]
    """Each layer's map is averaged down to a square of this side."""
    close: bool = True
    """Whether it sees the face alone, or the whole head."""


class Backbone(nn.Module):
    def __init__(self, spec: BackboneSpec, hardware: Hardware) -> None:
        super().__init__()
        self.spec = spec
        self.network: Any = None if spec.name == EDGES else frozen_network(spec, hardware)
        self._dtype = hardware.quick_dtype

    def forward(self, images: Tensor) -> list[Tensor]:
        """Feature maps of images in 0..1 whose side is `spec.side`."""
        if self.network is None:
            return [edge_energy(F.avg_pool2d(images, 2**level)) for level in self.spec.layers]
        pixels = standardised(images, self.network)
        maps = self.network.forward_intermediates(
            pixels.to(self._dtype, memory_format=torch.channels_last),
            indices=list(self.spec.layers),
            intermediates_only=True,
            stop_early=True,
        )
        return [each.float() for each in maps]

    def pool(self, maps: list[Tensor]) -> Tensor:
        """One row of features for each image."""
        pooled = []
        for each, grid in zip(maps, self.spec.grids, strict=True):
            # As a matrix product, since MPS cannot pool a side that the grid does not divide.
            weights = F.adaptive_avg_pool1d(torch.eye(each.shape[-1]), grid).to(each.device)
            pooled.append((weights.T @ each @ weights).flatten(1))
        return torch.cat(pooled, 1)


def edge_energy(images: Tensor) -> Tensor:
    """How strong edges of six directions are, and how bright the image is, around each place."""
    grey = images.mean(1, keepdim=True)
    padded = F.pad(grey, (1, 1, 1, 1), mode="replicate")
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    angles = torch.arange(6, device=images.device).view(6, 1, 1) * torch.pi / 6
    energy = (across * angles.cos() + down * angles.sin()).square()
    # Each direction's share of the local total, so that shape counts and contrast does not.
    shares = energy / (energy.sum(1, keepdim=True) + 0.01)
    return F.avg_pool2d(torch.cat([shares, grey - grey.mean((2, 3), keepdim=True)], 1), 2)


def standardised(images: Tensor, network: Any) -> Tensor:
    mean, sd = (images.new_tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    return (images - mean[:, None, None]) / sd[:, None, None]


def frozen_network(spec: BackboneSpec, hardware: Hardware) -> nn.Module:
    options = {"img_size": spec.side} if spec.name.startswith("vit") else {}
    network: Any = pretrained(spec.name, **options).eval().requires_grad_(False)
    return network.to(hardware.device, hardware.quick_dtype, memory_format=torch.channels_last)


def pretrained(name: str, **options: Any) -> nn.Module:
    """A timm network without its classifier: from MIEN_MODELS, the hub's cache, or the hub."""
    import timm

    # The name may come from a model folder, and timm would take a path or an address as one.
    if not timm.is_model(name) or ":" in name:
        raise MienError(f"timm knows no network named '{name}'.")
    overlay = {"file": str(local_weights(name) or _download(name)), "custom_load": False}
    return timm.create_model(
        name, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=0, **options
    )


def local_weights(name: str) -> Path | None:
    import huggingface_hub as hub

    folder = os.environ.get("MIEN_MODELS")
    if folder and (named := Path(folder, f"{name}.safetensors")).is_file():
        return named
    cached = hub.try_to_load_from_cache(f"timm/{name}", "model.safetensors")
    return Path(cached) if isinstance(cached, str) else None


def _download(name: str) -> Path:
    import huggingface_hub as hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hub.hf_hub_download(f"timm/{name}", "model.safetensors"))
    except OSError as error:
        raise MienError(
            f"The pretrained network {name} could not be downloaded. On any computer, get "
            f"model.safetensors from https://huggingface.co/timm/{name}, rename it "
            f"{name}.safetensors, and put it in a folder that the variable MIEN_MODELS names."
        ) from error
