"""Labels: boxes, masks, visibility and difficulty."""
