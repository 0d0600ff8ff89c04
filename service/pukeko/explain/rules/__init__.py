"""Explaining crisp and fuzzy rules."""
