"""Models that estimate ratings from a face: to label unrated faces, and to judge edits."""
