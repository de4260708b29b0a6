"""A DVC-versioned evaluation pipeline and regression gate for retrieval-augmented generation."""
