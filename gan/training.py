"""Train an editor by any preset, and load it again."""

from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

from gan.fields import editor as fields
from gan.fields.recipe import FieldRecipe
from gan.job import EditorRecipe, Job
from gan.presets import Settings
from gan.runner.hardware import choose_hardware
from gan.runner.loop import Budget, memory_advice, run_training, seed_torch
from gan.thesis import editor as thesis
from gan.thesis.recipe import ThesisRecipe
from gan.thesis.settings import ThesisSettings
from mien_io.model_card import ModelCard
from stimuli.editor import Editor


def train_gan(settings: Settings, job: Job, budget: Budget, scales: pd.DataFrame) -> dict[str, Any]:
    """Train in the job's run folder. The leading process gets the architecture for the card.

    `scales` is what `describe_labels` says of the job's labels.
    """
    seed_torch(job.seed)
    with memory_advice():
        recipe: EditorRecipe = (
            ThesisRecipe(settings, job, scales)
            if isinstance(settings, ThesisSettings)
            else FieldRecipe(settings, job)
        )
    taken = run_training(recipe, job.run, budget, job.seed, job.hardware, job.progress)
    if not job.hardware.leads:
        return {}
    facts = {"trained": taken, "parameters": count_parameters(settings, len(scales))}
    seed_torch(job.seed)
    return recipe.finish(job.run) | facts


def count_parameters(settings: Settings, traits: int) -> dict[str, int]:
    """Trained parameters of the generator and of the discriminator."""
    networks = (
        ThesisRecipe.networks(settings, traits)
        if isinstance(settings, ThesisSettings)
        else FieldRecipe.networks(settings, traits)
    )
    return {name: _size(network) for name, network in networks.items()}


def _size(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def load_gan(folder: Path, card: ModelCard, device: str = "auto") -> Editor | None:
    """None if the card describes something else."""
    if card.architecture["kind"] == fields.KIND:
        return fields.load_field_editor(folder, card)
    if card.architecture["kind"] == thesis.KIND:
        return thesis.load_thesis_editor(folder, card, choose_hardware(device))
    return None
