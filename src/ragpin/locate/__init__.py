"""Finding where a text stands in the corpus.

Start with `pages.Page`, a document in which a quote can be found whatever its whitespace, Unicode
form or markup; `folded` keeps the offsets for it. `scan` searches all documents at once, `pieces`
places the chunks that a splitter cut from one text, and `names` finds the document that a name in
an imported file means. A `place.Place` is how results store a location.
"""
