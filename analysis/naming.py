"""Names that reports and studies share."""

UNNAMED_TRAIT = "rating"
"""What the trait of a table that names none is called."""
