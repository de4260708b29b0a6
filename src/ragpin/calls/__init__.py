"""The one path by which ragpin calls out, to a model or to a team's own code.

Start at `pool.call_all`, which reuses replies and bounds how many calls are under way. `http`
carries a call to a server, with retries. Keys stay inside `keys` and `http`.
"""
