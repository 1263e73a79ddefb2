"""Sets of low/high pairs from any editor, with their checks and their quality report."""
