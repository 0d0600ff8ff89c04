"""Explaining naive Bayes and Bayesian networks."""
