"""English words that carry grammar rather than a topic."""

STOPWORDS = frozenset(
    """
    a am an and are as at be been being but by can could did do does for from had has have how i
    if in into is it its me my no not of on or our s should such t than that the their then there
    these they this those to was we were what when where which who whom whose why will with would
    you your
    """.split()  # noqa: SIM905
)
