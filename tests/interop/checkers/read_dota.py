"""Prints what the DOTA devkit finds in a DOTA export."""

import json
import sys
from pathlib import Path

import cv2
from dotadevkit.misc.dota_utils import parse_dota_poly

found = {}
for labels in Path(sys.argv[1]).glob("*/labelTxt/*.txt"):
    assert cv2.imread(labels.parent.parent / f"images/{labels.stem}.png") is not None
    found[labels.stem] = parse_dota_poly(labels)
print(json.dumps(found))
