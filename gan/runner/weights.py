"""Weights and checkpoints as safetensors files, which hold numbers and never code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from mien_io.errors import MienError
from mien_io.outputs import new_file

Stateful = nn.Module | torch.optim.Optimizer


def save_tensors(path: Path, tensors: Mapping[str, Tensor], facts: Any = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with new_file(path, overwrite=True) as draft:
        save_file(plain, draft, {"facts": json.dumps(facts)})


def load_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            names, facts = file.keys(), json.loads((file.metadata() or {}).get("facts", "null"))
            return {name: file.get_tensor(name).clone() for name in names}, facts
    except (SafetensorError, FileNotFoundError) as error:
        raise _damaged(path) from error


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_tensors(path)[0])
    except RuntimeError as error:
        raise _damaged(path) from error


def save_checkpoint(path: Path, parts: Mapping[str, Stateful], facts: Any) -> None:
    tensors: dict[str, Tensor] = {}
    for name, part in parts.items():
        state = part.state_dict()
        if isinstance(part, torch.optim.Optimizer):
            moments = state["state"].items()
            state = {f"{at}.{key}": value for at, each in moments for key, value in each.items()}
        tensors |= {f"{name}/{key}": value for key, value in state.items()}
    save_tensors(path, tensors, facts)


def load_checkpoint(path: Path, parts: Mapping[str, Stateful]) -> Any:
    """Restore each part, and return the facts that were saved with them."""
    tensors, facts = load_tensors(path)
    for name, part in parts.items():
        prefix = f"{name}/"
        state = {
            key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)
        }
        if isinstance(part, torch.optim.Optimizer):
            part.load_state_dict({**part.state_dict(), "state": _moments(state, part)})
        else:
            part.load_state_dict(state)
    return facts


def _moments(
    state: Mapping[str, Tensor], optimiser: torch.optim.Optimizer
) -> dict[int, dict[str, Tensor]]:
    """Fused optimisers need each moment laid out in memory as its weight is."""
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    moments: dict[int, dict[str, Tensor]] = {}
    for name, value in state.items():
        at, key = name.split(".")
        laid_out = torch.empty_like(weights[int(at)]).copy_(value) if value.ndim else value
        moments.setdefault(int(at), {})[key] = laid_out
    return moments


def _damaged(path: Path) -> MienError:
    return MienError(f"{path} is missing or damaged. Restore it from a copy, or train again.")
