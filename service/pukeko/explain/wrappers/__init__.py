"""Explaining the forms that wrap another model."""
