"""The local page for labelling. Every action goes through the same functions as the commands."""
