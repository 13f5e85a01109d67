"""Photographs as the backdrop of one RGB camera."""
