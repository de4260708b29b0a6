"""The gate gives the verdict on a change: pass, regression, or cannot judge.

Start at `verdict`, which lists the rules. It rests on a `comparison` with each reference, which
pairs the queries (`pairing`) and measures how each mean moved (`changes`). `rules` has the params,
`pin` the baseline, and `documents` finds what left the corpus. `sweep` uses the same statistics to
rank params. Nothing here reads a file or runs the pipeline.
"""
