"""The HTTP service: its routes, its middleware and what they share."""
