"""After training: do the edits move a judge's ratings, on faces that the editor has not seen?"""

from collections.abc import Iterable

import pandas as pd

from stimuli.editor import Editor, Face, Judge

STRENGTH = 0.5
LEAST_SHIFT = 0.1
LEAST_RIGHT = 0.75


def check_edits(editor: Editor, judge: Judge, faces: Iterable[Face]) -> pd.DataFrame:
    """For each trait, the judge's mean estimate of high minus low, and how often it is positive."""
    rows = []
    for face in faces:
        for trait in editor.traits:
            edits = [editor.edit(face, {trait: change}) for change in (-STRENGTH, STRENGTH)]
            low, high = judge.rate([Face(edit, face.landmarks) for edit in edits])
            rows.append((trait, (high - low)[judge.traits.index(trait)]))
    shifts = pd.DataFrame(rows, columns=["trait", "shift"]).groupby("trait", sort=False)["shift"]
    table = shifts.agg(
        estimated_shift_sd="mean", right=lambda each: (each > 0).mean(), faces="size"
    )
    return table.reset_index().assign(judge_r2=lambda t: t["trait"].map(judge.held_out_r2))


def weak_edits(check: pd.DataFrame) -> list[str]:
    weak = check[(check["estimated_shift_sd"] < LEAST_SHIFT) | (check["right"] < LEAST_RIGHT)]
    return [
        f"Edits of {row.trait} hardly work: on {row.faces} faces kept out of training, the judge "
        f"(a model) puts high {row.estimated_shift_sd:.2f} SD above low where {2 * STRENGTH:g} was "
        f"asked, and in the right order for {row.right:.0%}. Train longer, or rate more faces."
        for row in weak.itertuples()
    ]
