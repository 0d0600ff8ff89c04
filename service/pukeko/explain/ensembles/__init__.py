"""Explaining committees, stacks and output codes."""
