# MoRe-UAV's setting: a drone follows or circles a vehicle, and generated sentences say which of the look-alikes is meant.
weathers:  # a high sun or none, since colours are lost in long shadows
  - {name: clear_day, sun_elevation_deg: [35, 65]}
  - {name: cloudy_day, cloud_cover: [0.8, 1], sun_elevation_deg: [25, 60]}
clips: 35
duration_s: 10
rate_hz: 3
drones: {count: 0}
traffic:  # few and slow, so that most stay in view and no two of a look do quite the same
  count: [10, 16]
  parked: 0
  radius_m: 20
  speed_mps: [3, 7]
  look_alikes: 1
  mix: {car: 50, truck: 12, bus: 14, van: 14, freight_car: 10}
expressions: {count: 12}
rig:
  mount: airborne
  target: vehicle
  wander: 0.1
  path:
    - {kind: follow, range_m: [42, 88], elevation_deg: [50, 85]}
    - {kind: circle, range_m: [42, 88], elevation_deg: [50, 85], speed_mps: [2, 4]}
  sensors: {rgb: {width: 480, height: 360, fov_deg: 82}, ir: null, dvs: null, lidar: null, radar: null}
