"""English words that carry grammar rather than a topic."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# An index leaves out only these, so that a search for "SELECT FROM" finds both words.
COMMONEST = _set(
    "a an and are as at be but by for if in into is it no not of on or s such t that the their "
    "then there these they this to was will with"
)
# These are rare in documents and so weigh much, though they only turn a query into a question.
QUESTION_WORDS = _set("did do does how i my what when where which who whom whose why")
_OTHERS = _set(
    "am been being can could from had has have its me our should than those we were would you your"
)
STOPWORDS = COMMONEST | QUESTION_WORDS | _OTHERS
