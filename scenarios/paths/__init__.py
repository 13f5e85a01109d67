"""Paths: each kind has its settings, and offers flights until one fits."""
