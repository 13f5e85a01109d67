"""Prints what the GOT-10k toolkit finds in the val split of an export."""

import ast
import json
import sys

from got10k.datasets import GOT10k
from PIL import Image

sequences, found = GOT10k(sys.argv[1], "val", return_meta=True), {}
for name in sequences.seq_names:
    pictures, boxes, meta = sequences[name]
    assert {Image.open(path).convert("RGB").size for path in pictures} == {ast.literal_eval(meta["resolution"])}
    found[name] = {"boxes": boxes.tolist()} | {key: meta[key].tolist() for key in ("absence", "cover", "cut_by_image")}
print(json.dumps(found))
