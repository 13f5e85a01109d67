"""The microphone array."""
