"""Following one drone from its first box, and following all drones from detections."""
