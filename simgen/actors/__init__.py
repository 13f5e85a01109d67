"""Drones and birds: their meshes, and the tracer that shows them to sensors."""
