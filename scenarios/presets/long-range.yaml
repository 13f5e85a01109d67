# Work in the field: 100 to 1,000 m through narrow lenses, with empty skies, birds and dark drones.
weathers:
  - clear_day
  - clear_night
  - rain_day
  - {name: haze_day, extends: clear_day, visibility_m: [2000, 6000], humidity: 0.85, weight: 1.6}
clips: 7
duration_s: 10
drones:
  count: [0, 3]
  airframes: [mavic_mini, phantom_4, matrice_210, matrice_300, matrice_600, racer, fixed_wing]
  path: {range_m: [100, 1000], speed_mps: [4, 25]}
  heading: random
  lights: 0.25
birds: {count: [0, 4]}
rig:
  height_m: 4
  pitch_deg: 4
  sensors:
    rgb: {width: 1920, height: 1080, fov_deg: 18}
    ir: {width: 640, height: 360, fov_deg: 18}
    dvs: {fov_deg: 18}
    lidar: null
    radar: {range_m: 1200, fov_deg: 30, vertical_fov_deg: 15, range_resolution_m: 3}
