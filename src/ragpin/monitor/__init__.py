"""Quality over time, from production logs.

Read the modules in the order in which a log passes through them. `logs` samples it, `store` keeps
the scored sample outside Git, `days` makes one record of each day, and `drift` finds drops in those
records. `coverage` looks in the same sample for topics that the eval set lacks.
"""
