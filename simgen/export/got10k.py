"""GOT-10k: a folder for each drone, with its boxes and how much of it shows."""

import numpy as np

from simgen.export.job import Job
from simgen.export.targets import targets

_COVER_STEPS = (0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.999)  # level 0 is hidden, and level 8 whole


def write(job: Job) -> None:
    for target in targets(job, digits=8):
        folder, size, full = target.folder, (target.grid.width, target.grid.height), target.boxes["full_xyxy"]
        columns = {
            "groundtruth.txt": target.xywh,
            "absence.label": ~target.present,
            "cover.label": np.searchsorted(_COVER_STEPS, target.boxes["visible_fraction"]),
            "cut_by_image.label": (full[:, :2] < 0).any(axis=1) | (full[:, 2:] > size).any(axis=1),
        }
        for name, values in columns.items():
            np.savetxt(folder / name, values, "%d", ",")
        (folder / "meta_info.ini").write_text(
            f"[METAINFO]\nanno_fps: {job.dataset.rate_hz:g}Hz\nobject_class: drone\nmotion_class: flying\n"
            f"major_class: aircraft\nroot_class: vehicle\nresolution: {size}\n"
        )
