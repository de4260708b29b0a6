"""Calls into a team's own function, command or service.

Start at `asking.ask_all`. A function runs in a process of its own (`worker`), and so it is asked
like a command that stays (`processes`). `chunker` runs a team's splitter.
"""
