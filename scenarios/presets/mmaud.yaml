# TAME's setting: four microphones, and one of five drones at a time in 7 x 25 x 22 m, by day and night.
weathers: [clear_day, clear_night]
clips: 70
duration_s: 8
rate_hz: 5
drones:
  count: 1
  airframes: [avata_2, mavic_mini, phantom_4, matrice_210, matrice_300]
  path: {kind: pilot, volume_m: [[-3.5, 3.5], [-12.5, 12.5], [1, 23]], speed_mps: [0.5, 5]}
  heading: random
rig:
  pitch_deg: 0
  sensors: {rgb: null, ir: null, dvs: null, lidar: null, radar: null, audio: {}}
