"""Normalising, splitting, locating and reading text."""
