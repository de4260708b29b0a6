"""A module for each stage: its outputs, and `run`, which makes them from its inputs.

Every command loads the table and so all of these. They import heavy libraries late.
"""
