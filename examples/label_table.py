"""How large and how plain drones are in each weather: `python examples/label_table.py DIR`."""

import sys

import simgen

labels = simgen.open_dataset(sys.argv[1]).select(sensor=["rgb", "lidar"]).labels()
drones = labels[labels.category == "drone"].assign(width_px=lambda rows: rows.rgb_x2 - rows.rgb_x1)
print(drones.groupby("weather")[["distance_m", "width_px", "rgb_contrast_to_noise", "lidar_returns"]].median().round(1))
