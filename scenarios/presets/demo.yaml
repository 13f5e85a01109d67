# The paper's full rig in a few short clips that fill all three splits: under a minute.
towns: [Town10HD, Town01]
weathers: [clear_day, rain_night, snow_day]
duration_s: 4
drones:
  count: [3, 6]
  path: {range_m: [8, 35]}  # nearer than the paper's, so that every sensor has something to show
birds: {count: [0, 2]}
