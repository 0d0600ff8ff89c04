"""The nearest-neighbour model, its distance and its search index."""
