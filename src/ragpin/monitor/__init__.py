"""Quality over time: production logs, drift, and coverage."""
