"""Scoring and statistics."""
