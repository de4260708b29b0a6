"""Calls into a team's own functions, commands and services."""
