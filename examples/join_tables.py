"""Add to each row of one CSV file the best matching row of another, and write the result as CSV.

    python examples/join_tables.py examples/data/invoices.csv examples/data/companies.csv company

Every cell is read as text, so that codes keep their leading zeros. Needs pandas.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from patternkit.strings import join


def read_table(path: str, options: argparse.Namespace) -> tuple[Any, Any]:
    """A file's rows, and its column of names."""
    try:
        # pandas only warns when it drops the cells of a row that is longer than the header.
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(
                path,
                sep=options.delimiter,
                encoding=options.encoding,
                dtype=str,
                keep_default_na=False,
                index_col=False,
            )
    except UnicodeError as error:
        sys.exit(f"{path} is not {options.encoding} ({error}); pass --encoding, such as cp1252")
    except OSError as error:
        sys.exit(str(error))
    except (ValueError, pd.errors.ParserWarning) as error:
        sys.exit(
            f"{path}: {str(error).strip()} Check --delimiter, and that the header comes first."
        )
    names = [name for name in table if name.strip().casefold() == options.column.casefold()]
    if len(names) != 1:
        sys.exit(
            f"{path} needs one column called {options.column!r}, but has {list(table)}. Check "
            "--delimiter, and that the header comes first."
        )
    return table, table[names[0]]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("left")
    parser.add_argument("right")
    parser.add_argument("column", help="the column to match, which both files have")
    parser.add_argument("--min-similarity", type=float, default=0.5)
    parser.add_argument("--delimiter", default=",", help="of the files that are read")
    parser.add_argument("--encoding", default="utf-8", help="of the files that are read")
    options = parser.parse_args(arguments)
    (left, left_names), (right, right_names) = (
        read_table(path, options) for path in (options.left, options.right)
    )
    matches = join(
        left_names,
        right_names,
        metric="tfidf",
        min_similarity=options.min_similarity,
        fold_case=True,
        fold_accents=True,
        fold_punctuation=True,
    )
    joined = matches.to_frame(left, right, how="left")
    joined.to_csv(sys.stdout.buffer, index=False, float_format="%.3f")


if __name__ == "__main__":
    main()
