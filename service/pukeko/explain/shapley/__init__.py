"""Shapley values: how much each of the user's columns adds to one row's answer.

`games` says what a model answers when only some columns are known, with a module for each kind of
form. `solving` turns that into Shapley values, and `contributions` puts the two together.
"""
