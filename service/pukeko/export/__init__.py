"""Models in the formats of other programs. It reads forms, and they know nothing of it."""
