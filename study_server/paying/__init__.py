"""What raters are owed, and paying it through Prolific or SONA."""
