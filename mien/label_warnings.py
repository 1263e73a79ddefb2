"""What to tell a user about their labels before they spend time on training."""

LEAST_RELIABILITY = 0.5
LEAST_R2 = 0.2
FEW_FACES = 400


def label_warnings(
    faces: int, reliabilities: dict[str, float], predictability: dict[str, float], simulated: bool
) -> list[str]:
    unlearnt = {trait: r2 for trait, r2 in predictability.items() if r2 < LEAST_R2}
    maybe_random = unlearnt if simulated else {}

    def advice(trait: str, more: str) -> str:
        return "" if trait in maybe_random else f" {more} would help."

    notes = [
        f"Raters agree little on {trait} (ICC(1,k) = {icc:.2f}), so its edits may be weak or go "
        f"the wrong way.{advice(trait, 'More ratings for each face')}"
        for trait, icc in reliabilities.items()
        if icc < LEAST_RELIABILITY
    ]
    notes += [
        f"{trait} can hardly be predicted from these faces (held-out R² = {r2:.2f}), so its edits "
        f"may be weak or go the wrong way.{advice(trait, 'More faces or more ratings')}"
        for trait, r2 in unlearnt.items()
    ]
    if maybe_random:
        notes.append(
            "The labels are simulated. Unless `mien simulate --from` drew them from real ratings, "
            "they have nothing to do with the pictures, and no amount of faces, ratings or "
            "training can help."
        )
    if faces < FEW_FACES:
        measured = " check.csv has the judge's estimate of what they deliver."
        notes.append(
            f"Only {faces} rated faces: edits are weaker and less clean than from a large set "
            "(docs/models.md compares 150 faces with 800)." + (measured if predictability else "")
        )
    return notes
