"""The CI jobs that `ragpin sync` writes.

`jobs` fills the templates from the params, and `edits` keeps what a team has changed in them.
"""
