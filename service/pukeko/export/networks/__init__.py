"""Bayesian networks to and from BIF, XMLBIF and JSON."""
