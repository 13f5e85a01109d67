"""Scenarios: the YAML schema, clip plans, and the motion of all that moves."""
