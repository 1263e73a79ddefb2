"""Open what a model folder holds. torch is imported only for the models that need it."""

from pathlib import Path

from mien_io.errors import MienError
from mien_io.model_card import read_card
from stimuli.editor import Editor, Judge

JUDGE_FOLDER = "judge"


def load_editor(folder: Path) -> Editor:
    folder = Path(folder)
    card = read_card(folder)
    if card.architecture["kind"] == "transform":
        from stimuli.transform import load_transform

        return load_transform(folder, card)
    from gan.training import load_gan

    if editor := load_gan(folder, card):
        return editor
    raise MienError(f"{folder} is a model, but not an editor. Name a folder from `mien train`.")


def load_judge(folder: Path) -> Judge | None:
    """None for a model that was trained without a judge."""
    folder = Path(folder) / JUDGE_FOLDER
    return load_predictor(folder) if folder.is_dir() else None


def load_predictor(folder: Path, device: str = "auto") -> Judge:
    from gan.predictors import features, predcnn
    from gan.runner.hardware import choose_hardware

    folder = Path(folder)
    card = read_card(folder)
    if card.architecture["kind"] == features.KIND:
        return features.load_feature_predictor(folder, card, choose_hardware(device))
    if card.architecture["kind"] == predcnn.KIND:
        return predcnn.load_predcnn(folder, card, choose_hardware(device))
    raise MienError(
        f"{folder} is a model, but not a predictor. Name a folder from `mien predictor train`."
    )
