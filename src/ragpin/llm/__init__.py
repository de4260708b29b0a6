"""Models behind a server or on the CPU, and the cache of what they computed."""
