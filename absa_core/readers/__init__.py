"""From a user's file to a table of text cells, and from a table to records."""

from absa_core.readers.columns import Columns, Reader
from absa_core.readers.opening import open_table
from absa_core.readers.table import Row, Table

__all__ = ["Columns", "Reader", "Row", "Table", "open_table"]
