"""An alias's prediction log in the store: writing, reading, outcomes and upkeep."""
