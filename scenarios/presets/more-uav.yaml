# MoRe-UAV's setting: a drone follows or circles traffic, and generated sentences say which vehicle is meant.
weathers: clear_day
clips: 7
duration_s: 10
rate_hz: 3
drones: {count: 0}
traffic: {count: [30, 40], parked: 0.1, radius_m: 70, look_alikes: 0.6}
expressions: {count: 8}
rig:
  mount: airborne
  target: vehicle
  path: [{kind: follow}, {kind: circle}]
  sensors: {rgb: {width: 512, height: 288, fov_deg: 60}, ir: null, dvs: null, lidar: null, radar: null}
