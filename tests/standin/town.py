"""The stand-in's one town, in CARLA's left-handed world: x east, y south, z up. It shares no code with simgen."""

import numpy as np

ROAD, BUILDING, POLE, VEGETATION, TERRAIN, SKY, CAR = 1, 3, 6, 9, 10, 11, 14
GROUND_Z = 4.0
# Tag, least corner, greatest corner, albedo. No mirror maps the town onto itself, and its walls face every way.
BOXES = [
    (TERRAIN, (-400, -400, 0), (400, 400, GROUND_Z - 0.05), (0.10, 0.17, 0.05)),
    (ROAD, (-45, 4, 0), (45, 36, GROUND_Z), (0.13, 0.13, 0.13)),
    (BUILDING, (-70, -45, 0), (70, -35, 22), (0.40, 0.22, 0.15)),
    (BUILDING, (-70, 75, 0), (70, 85, 26), (0.35, 0.35, 0.30)),
    (BUILDING, (-80, -45, 0), (-70, 85, 24), (0.20, 0.28, 0.38)),
    (BUILDING, (70, -45, 0), (80, 85, 28), (0.42, 0.38, 0.20)),
    (BUILDING, (10, -22, 0), (30, -12, 16), (0.30, 0.30, 0.32)),
    (BUILDING, (-30, 22, 9), (-24, 38, 10), (0.30, 0.30, 0.30)),  # a bridge over one of the roads
    (VEGETATION, (-20, 50, 0), (-12, 58, 13), (0.05, 0.12, 0.03)),
    (VEGETATION, (-48, 1, 0), (48, 2, 5.3), (0.05, 0.12, 0.03)),
    (VEGETATION, (-48, 38, 0), (48, 39, 5.5), (0.05, 0.12, 0.03)),
    (POLE, (20.2, 20.2, 0), (20.3, 20.3, 12), (0.30, 0.30, 0.30)),
    (CAR, (-36, 19, GROUND_Z), (-31.5, 20.8, 5.5), (0.40, 0.05, 0.05)),
]
HIDDEN = set()  # numbers of boxes
_ROAD = """<road name="" length="80" id="{0}" junction="-1">
<planView><geometry s="0" x="-40" y="{1}" hdg="0" length="80"><line/></geometry></planView>
<elevationProfile><elevation s="0" a="{2}" b="0" c="0" d="0"/></elevationProfile>
<lanes><laneOffset s="0" a="0" b="0" c="0" d="0"/><laneSection s="0">
<left><lane id="1" type="driving"><width sOffset="0" a="4" b="0" c="0" d="0"/></lane></left>
<center><lane id="0" type="none"/></center>
<right><lane id="-1" type="driving"><width sOffset="0" a="4" b="0" c="0" d="0"/></lane>
<lane id="-2" type="parking"><width sOffset="0" a="2.2" b="0" c="0" d="0"/></lane></right>
</laneSection></lanes></road>"""
# OpenDRIVE is right-handed, so these roads run along CARLA's y = 10 and y = 30.
OPENDRIVE = (
    '<?xml version="1.0"?><OpenDRIVE><header revMajor="1" revMinor="4">'
    "<geoReference>+lat_0=0 +lon_0=0</geoReference></header>"
    f"{_ROAD.format(1, -10, GROUND_Z)}{_ROAD.format(2, -30, GROUND_Z)}</OpenDRIVE>"
)
_TAGS, _ALBEDOS = np.array([box[0] for box in BOXES] + [SKY]), np.array([box[3] for box in BOXES] + [(0, 0, 0)])


def axes(pitch_yaw_roll_deg):
    """Columns are forward, right and up."""
    (cp, cy, cr), (sp, sy, sr) = np.cos(np.radians(pitch_yaw_roll_deg)), np.sin(np.radians(pitch_yaw_roll_deg))
    forward = (cp * cy, cp * sy, sp)
    right = (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr)
    return np.column_stack([forward, right, np.cross(forward, right)])


def cast(origins, rays):
    """Rays are (3, N). Gives how many of each ray's lengths away the first box is, its tag, normal and albedo."""
    steps, which, face = np.full(rays.shape[1], np.inf), np.full(rays.shape[1], -1), np.zeros(rays.shape[1], int)
    inverse = 1 / np.where(rays == 0, 1e-12, rays)
    for index, (_, low, high, _) in enumerate(BOXES):
        if index in HIDDEN:
            continue
        first, second = ((np.reshape(corner, (3, 1)) - origins) * inverse for corner in (low, high))
        entries = np.minimum(first, second)
        entry = entries.max(axis=0)
        hit = np.flatnonzero((entry > 0) & (entry < steps) & (entry <= np.maximum(first, second).min(axis=0)))
        steps[hit], which[hit], face[hit] = entry[hit], index, entries[:, hit].argmax(axis=0)
    return steps, _TAGS[which], -np.sign(rays) * (np.arange(3)[:, None] == face), _ALBEDOS[which].T
