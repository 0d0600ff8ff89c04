"""Meta-learners that change how another learner is trained or how it predicts."""
