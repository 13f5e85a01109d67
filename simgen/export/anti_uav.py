"""Anti-UAV410: a folder for each drone, with its boxes and whether it is there."""

import json

from simgen.export.job import Job
from simgen.export.targets import targets


def write(job: Job) -> None:
    for target in targets(job, digits=6):
        label = {"exist": target.present.astype(int).tolist(), "gt_rect": target.xywh.tolist()}
        # Its loaders know only this name, whatever the camera.
        (target.folder / "IR_label.json").write_text(json.dumps(label))
