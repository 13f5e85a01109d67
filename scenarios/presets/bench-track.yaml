# The tracking benchmark: 64 whole clips of 20 s, with 960x540 cameras and drones at 5 to 30 m.
towns: [Town01, Town03, Town07, Town10HD]
weathers: all
clips: 2  # the fewest that put every weather into every split
duration_s: 20
rate_hz: 15
drones:
  count: [1, 7]
  path:  # half fly ovals, and half are flown by hand
    - {kind: ellipse, range_m: [5, 30]}
    - {kind: ellipse, range_m: [5, 30]}
    - {kind: pilot, range_m: [5, 30]}
    - {kind: pilot, volume_m: [[7, 27], [-12, 12], [1, 9]]}  # seen or not: these pass behind things, and leave the view
birds: {count: [0, 3]}
rig:
  sensors:
    rgb: {width: 960, height: 540}
    ir: {width: 960, height: 540}
    dvs: null
