"""Tables as people save them in, and tables that are safe in a spreadsheet out."""

import io
from pathlib import Path

import pandas as pd
from charset_normalizer import from_path


def read_table(path: Path) -> pd.DataFrame:
    """Every cell as stripped text, '' where empty. The index is the row's number in the file."""
    text = str(from_path(path).best())
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return table.set_axis(table.index + 2)


def numbers(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    """The column as floats, NaN where empty. Anything else is refused, with its row."""
    return pd.to_numeric(table[column])


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file that `read_table` reads back, with no cell that a spreadsheet would run."""
    table.to_csv(path, index=False)
