"""Labels: boxes, masks, visibility, difficulty and referring expressions."""
