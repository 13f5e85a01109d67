"""The three controllers that run a clip."""
