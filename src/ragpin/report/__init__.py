"""Reports turn results into what people and scripts read.

Start at `blocks`: a report is a list of headings, paragraphs and tables of plain text, which
`terminal`, `markdown` and `html` each render and escape. Most other modules give the blocks of one
command. The gate's report is the largest: `gate` says what is in it, `gate_blocks` and `gate_page`
lay it out, and `forms` chooses the form.
"""
