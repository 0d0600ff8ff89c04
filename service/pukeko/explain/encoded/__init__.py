"""Explaining the forms that compute on encoded numbers: linear models, SVMs and networks."""
