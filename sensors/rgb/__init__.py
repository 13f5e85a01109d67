"""The colour camera."""
