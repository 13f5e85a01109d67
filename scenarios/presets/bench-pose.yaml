# The pose benchmark: the paper's rig with 960x540 cameras, drones at 5 to 30 m, 3,840 frames in 320 clips.
towns: [Town01, Town03, Town07, Town10HD]
weathers: all
clips: 10
duration_s: 4
rate_hz: 3  # at 15 Hz, neighbouring frames would teach the same thing five times
drones:
  count: [1, 7]
  path: {range_m: [5, 30]}
birds: {count: [0, 2]}
rig:
  sensors:
    rgb: {width: 960, height: 540}
    ir: {width: 960, height: 540}
    dvs: {width: 960, height: 540}
    lidar: {rays_per_second: 5e5}  # as many rays in a frame as the paper's has
    radar: {rays_per_second: 1e5}
