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


def count_weights(networks: Mapping[str, nn.Module]) -> dict[str, int]:
    return {name: sum(w.numel() for w in each.parameters()) for name, each in networks.items()}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], facts: Any = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with new_file(path, overwrite=True) as draft:
        draft.touch()
        usual = draft.stat().st_mode  # safetensors would let no other user read the file
        try:
            save_file(plain, draft, {"facts": json.dumps(facts)})
        except SafetensorError as error:
            raise OSError(None, str(error), str(path)) from error
        draft.chmod(usual)


def load_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            names, facts = file.keys(), json.loads((file.metadata() or {}).get("facts", "null"))
            return {name: file.get_tensor(name).clone() for name in names}, facts
    except (SafetensorError, OSError, ValueError) as error:
        raise _damaged(path) from error


def load_weights(network: nn.Module, path: Path) -> None:
    """A network on the meta device gets memory only if the file's weights fit it."""
    tensors, expected = load_tensors(path)[0], network.state_dict()
    if _shapes(tensors) != _shapes(expected):
        raise _damaged(path)
    if any(each.is_meta for each in expected.values()):
        network.to_empty(device="cpu")
    network.load_state_dict(tensors)


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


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
    try:
        tensors, facts = load_tensors(path)
        for name, part in parts.items():
            own = (key for key in tensors if key.startswith(f"{name}/"))
            state = {key.removeprefix(f"{name}/"): tensors[key] for key in own}
            if isinstance(part, torch.optim.Optimizer):
                part.load_state_dict({**part.state_dict(), "state": _moments(state, part)})
            else:
                part.load_state_dict(state)
    except torch.OutOfMemoryError:
        raise
    except (MienError, RuntimeError) as error:
        raise MienError(
            f"{path} is damaged. Restore it from a copy, or delete it to train from the start."
        ) from error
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
    return MienError(
        f"{path} is missing or damaged, or belongs to another model. "
        "Restore it from a copy, or train again."
    )
