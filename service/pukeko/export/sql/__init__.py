"""Writing a model as one SQL expression, in which users' text stays text."""

from pukeko.export.sql.dialects import DialectName
from pukeko.export.sql.expression import as_sql, check_sql

__all__ = ["DialectName", "as_sql", "check_sql"]
