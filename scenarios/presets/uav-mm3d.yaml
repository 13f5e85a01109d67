# UAV-MM3D: 4 towns x 8 weathers, 1 to 7 drones, 20 s clips at 15 Hz, 403,200 frames.
towns: [Town01, Town03, Town07, Town10HD]
weathers: all
clips: 42
duration_s: 20
rate_hz: 15
drones:
  count: [1, 7]
  path: {kind: ellipse, waypoints: [15, 25], range_m: [20, 60]}
birds: {count: [0, 3]}  # the paper has none; without them, all that moves is a drone
