"""Bayesian networks: the form, and exact inference."""
