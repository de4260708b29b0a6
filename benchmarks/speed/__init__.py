"""ragpin's speed beside its peers: python -m benchmarks.speed [ROW…] [--runs N] [--scale F]"""
