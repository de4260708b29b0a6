"""What each command does, from the project's files to a result."""
