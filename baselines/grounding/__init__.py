"""Grounding: finding, in each frame of a clip, the object that a sentence is about."""
