"""Learners that search for the best learner or the best parameters."""
