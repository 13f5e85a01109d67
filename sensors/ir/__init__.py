"""The long-wave thermal camera (8 to 14 um)."""
