"""Where a pair set keeps its pictures. Ids and traits are users' text, so they are made safe."""

import re
from collections.abc import Iterable

_DEVICES_OF_WINDOWS = {"aux", "con", "nul", "prn"} | {
    f"{port}{number}" for port in ("com", "lpt") for number in "0123456789¹²³"
}


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that any file system takes, and that differs in more than letter case."""
    safe: dict[str, str] = {}
    taken = set(_DEVICES_OF_WINDOWS)
    for name in names:
        stem = re.sub(r"[^\w-]+", "_", name).encode()[:90].decode(errors="ignore")
        choice, number = stem or "_", 1
        while choice.casefold() in taken:
            number += 1
            choice = f"{stem}-{number}"
        taken.add(choice.casefold())
        safe[name] = choice
    return safe


class FileNames:
    def __init__(self, stimuli: Iterable[str], traits: Iterable[str]) -> None:
        self.stimuli, self.traits = safe_names(stimuli), safe_names(traits)

    def source(self, stimulus: str) -> str:
        return f"sources/{self.stimuli[stimulus]}.png"

    def edit(self, stimulus: str, trait: str, level: float) -> str:
        face, name = self.stimuli[stimulus], self.traits[trait]
        return f"edits/{name}/{face}_{name}_{'high' if level > 0 else 'low'}_{abs(level):g}.png"

    def pair(self, stimulus: str, trait: str, strength: float) -> str:
        return f"{self.traits[trait]}/{self.stimuli[stimulus]}/{strength:g}"
