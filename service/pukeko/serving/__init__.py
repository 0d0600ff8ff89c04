"""Predicting with a fitted model: rows in, predictions out. It knows nothing of HTTP."""
