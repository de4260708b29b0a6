"""The local page for labelling. Every action goes through the same functions as the commands.

Start at `queues`, which has one class for each tab. `server` routes the page's requests to a
`session`. The page itself is in `page/`, where `shell.js` handles keys and `queues.js` each tab.
"""
