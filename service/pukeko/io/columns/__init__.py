"""Inferring each column's type and reading from all of its values."""
