"""The trees of a forest.

Only a few features compete at each node, so keeping every column sorted, as the shared grower
does, would mostly be wasted. Here a feature that is drawn puts the node's rows into `buckets`,
and `scans` finds the best place to part those.
"""
