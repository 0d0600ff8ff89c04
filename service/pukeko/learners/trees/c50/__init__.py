"""C5.0: the tree, and its rules, boosting, winnowing and soft thresholds."""
