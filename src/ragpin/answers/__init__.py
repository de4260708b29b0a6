"""Answering queries from what was retrieved, and measuring the answers.

Start at `cases`, which has the rows that all other modules pass around. `answerers` makes answers,
`scoring` measures them without a model, and `judges` asks one: a chat model, or `local` on the CPU.
`calibration` checks a judge against people's scores.
"""
