"""From a folder of photos and a table of labels to rated faces."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mien_io.label_scales import describe_labels
from mien_io.labels import labels_path, read_labels
from mien_io.model_card import ModelCard
from mien_io.progress import Progress
from mien_io.records import read_record
from mien_io.runs import running
from mien_io.tables import name_key, numbers, read_table
from stimuli.alignment import FRAME
from stimuli.collection import find_images
from stimuli.rated import RatedFaces, find_rated_faces, match_labels

Notify = Callable[[str], None]


def unheard(message: str) -> None:
    """The default for `notify`: say nothing."""


@dataclass(frozen=True)
class LabelledImages:
    folder: Path
    table: Path
    images: pd.DataFrame
    values: pd.DataFrame
    source: str
    column: str
    faces: Path | None = None

    def find_faces(self, progress: Progress, notify: Notify) -> RatedFaces:
        skipped: dict[str, str] = {}
        rated = find_rated_faces(self.images, self.values, self.table, skipped, progress)
        for reason in skipped.values():
            notify(f"Left out: {reason}")
        return rated

    def reliabilities(self) -> dict[str, float]:
        """ICC(1,k) of each trait, where `mien report` left its reliability.csv by the labels."""
        path = self.table.with_name("reliability.csv")
        if self.source == "model" or not path.is_file():
            return {}
        table = read_table(path).rename(columns=name_key)
        if not {"trait", "measure", "estimate"} <= set(table.columns):
            return {}
        spelling = {trait.casefold(): trait for trait in self.values}
        table["trait"] = table["trait"].str.casefold().map(spelling)
        rows = table[table["measure"] == "ICC(1,k)"].dropna(subset="trait").drop_duplicates("trait")
        return numbers(rows, "estimate", path).set_axis(rows["trait"]).dropna().to_dict()

    @property
    def labeller(self) -> dict[str, Any]:
        """The record of `mien predictor label`, if that made the labels."""
        record = read_record(self.table.parent) if self.source == "model" else {}
        return record if "predictor" in record.get("inputs", {}) else {}

    @property
    def origin(self) -> str:
        """The source, except that a model of simulated raters gives simulated labels."""
        return "simulated" if self.labeller.get("simulated") else self.source

    def run(
        self, out: Path, kind: str, settings: dict[str, Any], seed: int, overwrite: bool
    ) -> AbstractContextManager[Path]:
        """`running`, with the labels among what a resumed run must share."""
        labels = {"traits": list(self.values), "label_column": self.column}
        if self.labeller:
            labels["labelled_by"] = self.labeller["inputs"]["predictor"]["sha256"]
        return running(
            out,
            kind,
            settings=settings | labels,
            seed=seed,
            inputs={"images": self.folder, "labels": self.table, "faces": self.faces},
            simulated=self.origin == "simulated",
            overwrite=overwrite,
        )

    def scales(self, rated: RatedFaces) -> pd.DataFrame:
        probabilities = self.labeller.get("settings", {}).get("binary", ())
        return describe_labels(rated.values, probabilities)

    def card(
        self, rated: RatedFaces, architecture: dict[str, Any], notes: Sequence[str] = ()
    ) -> ModelCard:
        alignment = {"method": "similarity", "eyes_and_mouth": FRAME.tolist()}
        scaling = rated.mean.tolist(), rated.sd.tolist()
        return ModelCard(architecture, rated.traits, *scaling, alignment, self.origin, list(notes))


def join_labels(
    images: Path,
    labels: Path,
    traits: Sequence[str] = (),
    *,
    faces: Path | None = None,
    column: str = "mean",
    notify: Notify = unheard,
) -> LabelledImages:
    """Match pictures with labels by their ids. Quick: no picture is opened."""
    labels = labels_path(labels)
    read = read_labels(labels, traits, column)
    matched, values, notes = match_labels(find_images(Path(images), faces), read.values, labels)
    for note in [*read.notes, *notes]:
        notify(note)
    return LabelledImages(
        Path(images), labels, matched, values, read.source, column, faces and Path(faces)
    )
