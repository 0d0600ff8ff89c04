"""Watching a model in production: its log, drift, and performance before and after outcomes."""
