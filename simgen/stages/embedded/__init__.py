"""Procedural towns, ray-traced in this process."""
