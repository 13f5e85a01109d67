"""Ultralytics YOLO's oriented boxes: the layout of `yolo`, with four corners to a line."""

from simgen.export.job import Job
from simgen.export.yolo import write_layout
from simgen.store.clips import Frame


def write(job: Job) -> None:
    write_layout(job, _lines)


def _lines(job: Job, frame: Frame, sensor: str) -> list[str]:
    grid, lines = frame[sensor].grid, []
    for label, corners, _ in job.flaws.outlines(frame, sensor):
        shares = (corners / (grid.width, grid.height)).clip(0, 1).ravel()  # the format has no place past the edge
        lines.append(f"{job.categories.index(label.category)} {' '.join(f'{share:.7f}' for share in shares)}\n")
    return lines
