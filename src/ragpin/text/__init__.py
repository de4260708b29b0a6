"""Small functions of plain strings, which know nothing of files or projects.

Start with `fold`, which decides when two texts read the same, then `words` and `sentences`, which
split a text, and `markup`, which hides what is not its words. `diff` and `phrases` compare texts,
`redact` removes private data, and `wording` and `printable` serve messages. Finding a text in a
document is the job of `ragpin.locate`.
"""
