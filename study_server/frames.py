"""Query results as DataFrames, without holding every row as Python objects at once."""

import pandas as pd
from sqlalchemy import Connection, Select

ROWS_AT_ONCE = 10_000
REPEATING_TEXTS = ("phase", "question", "trait", "item", "stimulus")


def read_frame(connection: Connection, query: Select) -> pd.DataFrame:
    result = connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE))
    names, parts = list(result.keys()), []
    texts: dict[str, str] = {}
    for rows in result.partitions():
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        for name in columns.keys() & REPEATING_TEXTS:  # one copy of each text, not one a row
            columns[name] = tuple(map(texts.setdefault, columns[name], columns[name]))
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=names)
