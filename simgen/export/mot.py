"""MOTChallenge, laid out as TrackEval's benchmark `simgen`."""

from simgen.export.files import save_picture, sightings
from simgen.export.job import Job
from simgen.store.clips import Clip

# The stock evaluator scores only class 1, and forgives a tracker for following class 8.
_SCORED, _DISTRACTOR = "1,1", "0,8"


def write(job: Job) -> None:
    for split, clips in job.splits.items():
        names = [name for clip in clips for name in _sequences(job, clip)]
        (job.subfolder("seqmaps") / f"simgen-{split}.txt").write_text("\n".join(["name", *names, ""]))


def _sequences(job: Job, clip: Clip) -> list[str]:
    names = {sensor: f"{clip.id}-{sensor}" for sensor in clip.sensors}
    pictures = {sensor: job.subfolder(f"simgen-{clip.split}", name, "img1") for sensor, name in names.items()}
    lines: dict[str, list[str]] = {sensor: [] for sensor in names}
    suffixes, cameras = {}, {sensor: clip[0][sensor].grid for sensor in names}
    for number, frame in enumerate(job.frames(clip), start=1):
        for sensor in names:
            suffixes[sensor] = save_picture(job, frame[sensor], pictures[sensor], f"{number:06d}").suffix
            lines[sensor] += [
                f"{number},{label.track_id},{','.join(map(str, xywh))},"
                f"{_SCORED if job.wants(label) else _DISTRACTOR},{visible:.4f}\n"
                for label, visible, xywh in sightings(frame, sensor)
                if label.category in clip.subjects
            ]
    for sensor, name in names.items():
        folder, camera = pictures[sensor].parent, cameras[sensor]
        (folder / "gt").mkdir()
        (folder / "gt/gt.txt").write_text("".join(lines[sensor]))
        (folder / "seqinfo.ini").write_text(
            f"[Sequence]\nname={name}\nimDir=img1\nframeRate={job.dataset.rate_hz:g}\nseqLength={len(clip)}\n"
            f"imWidth={camera.width}\nimHeight={camera.height}\nimExt={suffixes[sensor]}\n"
        )
    return list(names.values())
