"""Bayesian networks: the model, and exact inference."""
