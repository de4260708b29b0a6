"""Queries generated from the corpus."""
