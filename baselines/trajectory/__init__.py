"""Predicting where a drone will fly, from where it has been."""
