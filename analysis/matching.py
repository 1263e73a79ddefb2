"""Tie the ids in a table of ratings to those of pictures, or of another table."""

from collections import Counter
from collections.abc import Mapping


def single_stimuli(matches: Mapping[str, str]) -> dict[str, str]:
    """From `match_names`: each name that means one stimulus only, with that stimulus."""
    uses = Counter(matches.values())
    return {name: stimulus for stimulus, name in matches.items() if uses[name] == 1}
