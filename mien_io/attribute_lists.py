"""CelebA's attribute list: a count, a line of names, then a file and its values on each line."""

import io
from csv import QUOTE_NONE
from pathlib import Path

import pandas as pd

from mien_io.errors import MienError


def split_at_spaces(lines: pd.DataFrame, path: Path) -> pd.DataFrame:
    """A table from the one column that `read_table` makes of a file without separators."""
    heading, rows = lines.columns[0], lines.iloc[:, 0]
    if heading.isdigit() and len(rows):
        heading, rows = rows.iloc[0], rows.iloc[1:]
    if rows.empty:
        return lines.iloc[:0]
    rows = rows.map(lambda line: " ".join(line.split()))
    names, widths = heading.split(), rows.str.count(" ") + 1
    if widths.median() > len(names):
        names.insert(0, "stimulus")
    if (odd := widths != len(names)).any():
        raise MienError(
            f"{path}, row {odd.idxmax()}: there are {widths[odd.idxmax()] - 1} values after the "
            f"file's name, for {len(names) - 1} attributes. Correct or remove the line."
        )
    if len(set(names)) < len(names):
        raise MienError(
            f"{path} needs a line that names each attribute once, above the lines of values."
        )
    table = pd.read_csv(
        io.StringIO("\n".join(rows)),
        sep=" ",
        names=names,
        dtype=str,
        na_filter=False,
        quoting=QUOTE_NONE,
    )
    return table.set_axis(rows.index)
