# Traffic from a drone, after DroneVehicle: registered 640x512 RGB and IR pairs, about 17 vehicles in each.
weathers:
  - {name: day, extends: clear_day, cloud_cover: [0.05, 0.95], sun_elevation_deg: [20, 70]}
  - {name: night, extends: clear_night}
  - dark_night
clips: 28  # many short clips, since each has its own place, view, light and vehicles
duration_s: 4
rate_hz: 1
drones: {count: 0}
traffic:
  count: [26, 44]
  radius_m: 70
  parked: 0.4
  mix: {car: 52, truck: 12, bus: 12, van: 12, freight_car: 12}  # DroneVehicle's are 86 % cars
rig:
  mount: airborne
  height_m: {one_of: [80, 100, 120]}
  pitch_deg: {one_of: [-90, -90, -90, -75, -60, -45]}  # half are straight down, as in DroneVehicle
  path: {kind: line, range_m: [80, 120], speed_mps: [7, 12]}
  sensors:
    rgb: {width: 640, height: 512, fov_deg: 42, exposure_ev: [-0.7, 0]}
    ir: {width: 640, height: 512, fov_deg: 42, position_m: [0, 0, 0]}
    dvs: null
    lidar: null
    radar: null
