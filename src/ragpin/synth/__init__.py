"""Queries that are generated from the corpus, for a team that has few labels.

Start at `passages`, which chooses what to ask about. `offline` words the queries without a model,
and `questions` with one. `withheld` keeps out those that a person has already decided.
"""
