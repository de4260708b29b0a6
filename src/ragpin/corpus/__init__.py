"""Reading documents and cutting them into chunks.

Start with `readers.read_corpus`, which gives each document's text by its ID. It lists files with
`folders`, and gets their text with `parsers`. `splitters` then decides where to cut, and `chunks`
makes the table of chunks and looks up its rows.
"""
