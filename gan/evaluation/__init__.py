"""The measures of the thesis's chapter 4, for any editors side by side."""
