"""Explaining trees, forests and boosters."""
