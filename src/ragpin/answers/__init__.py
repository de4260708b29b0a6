"""Answers, their measures, and judges."""
