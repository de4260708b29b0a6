"""The verdict on a change, from per-query results alone."""
