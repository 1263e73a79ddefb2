"""Open what a model folder holds. torch is imported only for the models that need it."""

from pathlib import Path

from mien_io.errors import MienError
from mien_io.model_card import read_card, reading_card
from stimuli.editor import Editor, Judge

JUDGE_FOLDER = "judge"


def load_editor(folder: Path, device: str = "auto") -> Editor:
    """Only the thesis's models use a GPU."""
    folder = Path(folder)
    card = read_card(folder)
    kind = card.architecture["kind"]
    if kind == "transform":
        from stimuli.transform import load_transform

        with reading_card(folder):
            return load_transform(folder, card)
    if kind == "fields":
        from gan.fields.editor import load_field_editor

        return load_field_editor(folder, card)
    if kind == "thesis":
        from gan.runner.hardware import choose_hardware
        from gan.thesis.editor import load_thesis_editor

        return load_thesis_editor(folder, card, choose_hardware(device))
    raise MienError(f"{folder} is a model, but not an editor. Name a folder from `mien train`.")


def load_judge(folder: Path, device: str = "auto") -> Judge | None:
    """None for a model that was trained without a judge."""
    folder = Path(folder) / JUDGE_FOLDER
    return load_predictor(folder, device) if folder.is_dir() else None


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
