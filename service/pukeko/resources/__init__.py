"""Datasets, models, evaluations, experiments and sweeps as typed records.

One class for each says what is stored, what the API answers and what a use case reads.
"""
