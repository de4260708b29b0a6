"""A project on disk: its paths, params, stored formats, and what Git and DVC know of it.

Start at `layout.Project`. `revisions` gives the same view of a commit.
"""
