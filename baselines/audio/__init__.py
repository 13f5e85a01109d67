"""Locating and naming a drone by its sound, after TAME."""
