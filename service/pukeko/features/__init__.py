"""Fitted steps from a table's columns to a learner's inputs: encoding, binning and selection."""
