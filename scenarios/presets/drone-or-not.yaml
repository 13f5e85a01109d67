# One microphone in busy places, with a drone in half of the clips: for the drone-or-not classifier.
weathers: [clear_day, clear_night, fog_day, {name: drizzle_day, extends: rain_day, rain_mmph: [0.1, 6]}]
clips: 42
duration_s: 4
rate_hz: 1
drones:
  count: [0, 1]
  airframes: [avata_2, mavic_mini, phantom_4, matrice_210, matrice_300, matrice_600, k3_mini, racer]
  path: {kind: pilot, range_m: [3, 25], speed_mps: [0.5, 8]}
  heading: random
birds: {count: [0, 1]}
rig:
  height_m: 1
  sensors:
    rgb: null
    ir: null
    dvs: null
    lidar: null
    radar: null
    audio:
      microphones: [{directivity: 0}]
      sample_rate_hz: 24000
      background_db: 38
      cars_per_minute: 5
      songbirds: 2
      insects: 0.4
      helicopters: 0.25
