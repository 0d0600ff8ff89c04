"""Trees that may test a weighted sum of several numbers."""
