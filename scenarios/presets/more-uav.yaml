# MoRe-UAV's setting: a drone follows or circles traffic, and generated sentences say which vehicle is meant.
weathers: clear_day
clips: 7
duration_s: 10
rate_hz: 3
drones: {count: 0}
traffic: {count: [32, 44], parked: 0.1, radius_m: 25, speed_mps: [4, 8], look_alikes: 0.4}
expressions: {count: 12}
rig:
  mount: airborne
  target: vehicle
  wander: 0.2
  path:
    - {kind: follow, range_m: [42, 85], elevation_deg: [45, 80]}
    - {kind: circle, range_m: [42, 85], elevation_deg: [45, 80], speed_mps: [3, 7]}
  sensors: {rgb: {width: 480, height: 360, fov_deg: 80}, ir: null, dvs: null, lidar: null, radar: null}
