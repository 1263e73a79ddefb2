"""The named ways to train an editor. Light to import: no torch."""

from gan.fields.settings import Costs, FieldSettings
from gan.thesis.settings import THESIS_PRESETS, ThesisSettings

Settings = FieldSettings | ThesisSettings

PRESETS: dict[str, Settings] = {
    "default": FieldSettings(),
    # No pretrained weights. Edges say little of skin, so this one edits mostly by shape.
    "small": FieldSettings(
        guides=("edges",),
        gauge="edges",
        judge="edges",
        side=80,
        width=8,
        depth=3,
        steps=400,
        critic_weight=0.02,
        costs=Costs(warp=0.02, bend=1.5, bone=0.01, shade=3, feature_shade=3, tint=3, contrast=3),
    ),
    **THESIS_PRESETS,
}
