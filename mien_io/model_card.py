"""model.json: all that a model folder says about itself, beside its safetensors weights."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mien_io.errors import MienError
from mien_io.records import read_versioned_json, write_json

CARD_NAME = "model.json"
WEIGHTS_NAME = "weights.safetensors"
FORMAT = 1


@dataclass(frozen=True)
class ModelCard:
    architecture: dict[str, Any]
    """`kind` chooses the code that loads the weights; the other keys belong to that code."""
    traits: list[str]
    label_mean: list[float]
    label_sd: list[float]
    alignment: dict[str, Any]
    label_source: str
    """human, simulated or model."""
    notes: list[str] = field(default_factory=list)
    """What anyone who uses the model should know, such as traits that it edits weakly."""


def write_card(folder: Path, card: ModelCard) -> None:
    write_json(folder / CARD_NAME, {"format": FORMAT, **asdict(card)})


def read_card(folder: Path) -> ModelCard:
    path = folder / CARD_NAME
    if not path.is_file():
        raise MienError(
            f"{folder} is not a finished model: it has no {CARD_NAME}. "
            "Name the --out folder of `mien train`; if that was stopped, run it again to go on."
        )
    content = read_versioned_json(path, FORMAT)
    del content["format"]
    try:
        return ModelCard(**content)
    except TypeError as error:
        raise MienError(f"{path} is damaged. Restore it from a copy, or train again.") from error
