"""Frames, calibration, and for each sensor kind its settings, its model and its reading."""
