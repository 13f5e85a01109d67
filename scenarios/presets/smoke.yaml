# One short clip with all five sensors at low resolution: seconds to run.
towns: Town01
weathers: clear_day
duration_s: 1
drones:
  count: 3
  airframes: [phantom_4, matrice_210, matrice_600]
  path: {range_m: [6, 14], speed_mps: [2, 6]}
rig:
  sensors:
    rgb: {width: 320, height: 180}
    ir: {width: 320, height: 180}
    dvs: {width: 320, height: 180}
    lidar: {channels: 96, rays_per_second: 4e5}
    radar: {rays_per_second: 1e5}
