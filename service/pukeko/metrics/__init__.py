"""Scores of predictions against true values, and decisions by thresholds or costs."""
