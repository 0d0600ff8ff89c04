"""Forms whose answer is a weighted sum."""
