"""Forms that add one thing to another model."""
