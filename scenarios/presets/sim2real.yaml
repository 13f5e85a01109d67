# For detectors that must work on real footage: many airframes, any paint, lens and camera, with birds and aircraft.
weathers:
  - {name: clear_day, cloud_cover: [0, 0.35], sun_elevation_deg: [8, 60], air_temperature_c: [0, 30]}
  - {name: cloudless_day, extends: clear_day, cloud_cover: 0, visibility_m: [8000, 60000], humidity: [0.2, 0.7]}
  - {name: cloudy_day, extends: clear_day, cloud_cover: [0.35, 0.8]}
  - {name: overcast_day, extends: clear_day, cloud_cover: [0.9, 1], visibility_m: [3000, 20000], humidity: [0.6, 0.95]}
  - {name: low_sun, extends: clear_day, sun_elevation_deg: [1, 15], cloud_cover: [0, 0.6]}
  - {name: frosty_day, extends: clear_day, sun_elevation_deg: [4, 30], air_temperature_c: [-8, -1]}
  - {name: winter_day, extends: snow_day, snow_mmph: 0, cloud_cover: [0, 1], visibility_m: [2000, 30000], weight: 1}
clips: 28
duration_s: 2
rate_hz: 2
drones:
  count: [10, 14]
  # Multirotors only: from afar, a drone with wings cannot be told from an aeroplane.
  airframes: [avata_2, mavic_mini, phantom_4, matrice_210, matrice_300, matrice_600, k3_mini, racer, whoop, toy_quad,
              camera_quad, folding_quad, kit_quad, kit_hexa, shell_quad, cine_quad, octocopter, sprayer, courier]
  path: {kind: passing, size_px: [8, 64]}
  heading: random
  repainted: 0.6
  warmth: [0.3, 1.2]
birds: {count: [6, 10], size_px: [3, 30]}
aircraft: {count: [8, 12], size_px: [6, 70]}
rig:
  height_m: [1.5, 14]
  pitch_deg: [0, 20]
  sensors:
    rgb:
      width: 640
      height: 384
      fov_deg: [20, 50]
      rotation_deg: {roll: [-25, 25]}
      blur_px: [0.3, 1]
      glare: [0.005, 0.06]
      max_exposure_s: [0.002, 0.033]
      exposure_ev: [-0.8, 0.8]
      warmth: [-0.25, 0.25]
      saturation: [0.7, 1.9]
      sharpen: [0, 1.5]
      video_crf: [14, 28]
    ir:
      width: 320
      height: 192
      fov_deg: [20, 50]
      rotation_deg: {roll: [-25, 25]}
      blur_px: [0.3, 0.8]
      noise_k: {one_of: [0.005, 0.01, 0.02, 0.04, 0.1]}  # many cameras filter their noise
      fixed_pattern_k: [0, 0.02]
      gain: [0.8, 2.2]
      flattening: [0, 1]
      local_contrast: [0, 0.5]
      sharpen: [0, 1]
      video_crf: [12, 26]
    dvs: null
    lidar: null
    radar: null
