"""Evaluation: holding rows out, and all that can be read from the predictions.

Make a `HeldOut` with `running` (`plan_splits`, `run_split`, `gather`) or `outside`. Read it with
`summary` and `views`, or beside others with `comparison`.
"""
