"""Train an editor by any preset, and load it again."""

from pathlib import Path
from typing import Any

from torch import nn

from gan.fields import editor as fields
from gan.fields.recipe import FieldRecipe
from gan.job import EditorRecipe, Job
from gan.presets import Settings
from gan.runner.loop import Budget, run_training, seed_torch
from mien_io.model_card import ModelCard
from stimuli.editor import Editor


def train_gan(settings: Settings, job: Job, budget: Budget) -> dict[str, Any]:
    """Train in the job's run folder. The leading process gets the architecture for the card."""
    seed_torch(job.seed)
    recipe: EditorRecipe = FieldRecipe(settings, job)
    taken = run_training(recipe, job.run, budget, job.seed, job.hardware, job.progress)
    seed_torch(job.seed)
    return recipe.finish(job.run) | {"trained": taken} if job.hardware.leads else {}


def count_parameters(settings: Settings, traits: int) -> dict[str, int]:
    """Trained parameters of the generator and of the discriminator."""
    networks = FieldRecipe.networks(settings, traits)
    return {name: _size(network) for name, network in networks.items()}


def _size(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def load_gan(folder: Path, card: ModelCard) -> Editor | None:
    """None if the card describes something else."""
    if card.architecture["kind"] == fields.KIND:
        return fields.load_field_editor(folder, card)
    return None
