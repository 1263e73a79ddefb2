"""Rehearse a copy of a study with simulated raters."""
