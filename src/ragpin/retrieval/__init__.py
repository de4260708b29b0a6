"""Built-in indexes, and adapters for a team's own retriever."""
