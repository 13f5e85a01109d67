"""Shards and datasets on disk."""
