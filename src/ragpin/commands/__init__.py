"""What each command does, from the project's files to a result. `cli` parses and prints.

A module is named after its command. Most take a `Runner`, which gives any output of the pipeline.
"""
