"""Detection and 6-DoF pose, after UAV-MM3D, section 4.1."""
