"""Learners that add models one at a time, each correcting those before it."""
