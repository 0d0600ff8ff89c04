"""The use cases: one function for each thing that a caller can do. They know nothing of HTTP."""
