# MoRe-UAV's setting: a drone follows or circles a vehicle, and generated sentences say which of the look-alikes is meant.
weathers:  # no low sun, since colours are lost in long shadows
  - {name: noon, cloud_cover: [0.05, 0.4], sun_elevation_deg: [50, 70]}
  - {name: cloudy, cloud_cover: [0.6, 0.8], sun_elevation_deg: [35, 60]}  # val
  - {name: fair, cloud_cover: [0.4, 0.6], sun_elevation_deg: [35, 60]}  # test
  - {name: overcast, cloud_cover: [0.8, 1], sun_elevation_deg: [30, 60]}
  - {name: morning, cloud_cover: [0.05, 0.4], sun_elevation_deg: [30, 50]}
split: {by: weather}  # 3:1:1, which gives the test split more sentences than 5:1:1 does
clips: 10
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
  sensors: {rgb: {width: 448, height: 336, fov_deg: 80}, ir: null, dvs: null, lidar: null, radar: null}
