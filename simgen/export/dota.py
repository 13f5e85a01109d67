"""DOTA: a text file of oriented boxes for each picture."""

from simgen.export.files import save_picture
from simgen.export.job import Job


def write(job: Job) -> None:
    for split, clips in job.splits.items():
        images, labels = job.subfolder(split, "images"), job.subfolder(split, "labelTxt")
        for clip in clips:
            for frame in job.frames(clip):
                for sensor in clip.sensors:
                    stem = f"{clip.id}-{sensor}-{frame.index:06d}"
                    save_picture(job, frame[sensor], images, stem, ".png", job.flaws.shift_px(frame, sensor))
                    # MMRotate fails on the two lines of heading that DOTA's own files have.
                    lines = [
                        f"{' '.join(f'{value:.2f}' for value in corners.ravel())} {label.category} "
                        f"{int(difficult or not job.wants(label))}\n"
                        for label, corners, difficult in job.flaws.outlines(frame, sensor)
                    ]
                    (labels / f"{stem}.txt").write_text("".join(lines))
    (job.folder / "classes.txt").write_text("".join(f"{name}\n" for name in job.categories))
