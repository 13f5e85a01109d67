"""Square regions round a target, and the PyTorch data set of pairs of them."""

from collections.abc import Sequence

import cv2
import numpy as np

from baselines.baseline import Example, Examples
from baselines.splits import Frames
from baselines.tracking.single import box_of, colour_picture
from sensors.arrays import Array
from simgen.store.clips import Clip

LAG_FRAMES = 3  # how old the picture is that shows what has moved
_PATCH = 2  # sides of a search region that are kept, so that `augment` can shift and zoom it
_ELSEWHERE, _WITHOUT_MOTION = 0.25, 0.1


def search_side_px(size_px: Array) -> float:
    """OSTrack's four box sides would not hold one frame's flight of a drone that is six pixels wide."""
    return 48 + 3 * float(np.sqrt(size_px.prod()))


def region(picture: Array, middle: Array, side_px: float, out_px: int) -> Array:
    zoom = out_px / side_px
    to_region = np.column_stack([zoom * np.eye(2), out_px / 2 - zoom * middle + (zoom - 1) / 2])
    return cv2.warpAffine(picture, to_region, (out_px, out_px), borderMode=cv2.BORDER_REPLICATE)


def template_of(picture: Array, middle: Array, size_px: Array, search_px: int) -> Array:
    return region(picture, middle, search_side_px(size_px) / 2, search_px // 2)


class Pairs(Examples):
    """A drone's `template` from any frame of its clip, and a `search` region with the same region a moment `before`.

    `box` is the drone's middle and size in the search region's pixels, and counts only where it is `present`.
    """

    def __init__(self, clips: Sequence[Clip], camera: str, search_px: int) -> None:
        self.frames, self.camera, self.search_px = Frames(clips), camera, search_px

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        frame, examples = self.frames[index], []
        other = frame.clip[int(rng.integers(len(frame.clip)))]
        earlier = frame.clip[max(frame.index - int(rng.integers(LAG_FRAMES + 1)) - 1, 0)]
        now, before, known = (colour_picture(each, self.camera) for each in (frame, earlier, other))
        boxes = {box.track_id: box_of(box.xyxy) for box in frame[self.camera].boxes}
        for given in other[self.camera].boxes:
            if other.objects[given.track_id - 1].category != "drone":
                continue
            middle, size = boxes.get(given.track_id, box_of(given.xyxy))
            aim = middle
            if rng.random() < _ELSEWHERE:  # at the scenery, or at another flyer
                places = [rng.uniform(0, now.shape[1::-1]), *(place for place, _ in boxes.values())]
                aim = places[rng.integers(len(places)) * (rng.random() < 0.6)]
            side, patch_px = _PATCH * search_side_px(size), _PATCH * self.search_px
            examples.append(
                {
                    "template": template_of(known, *box_of(given.xyxy), self.search_px),
                    "search": region(now, aim, side, patch_px),
                    "before": region(before, aim, side, patch_px),
                    "box": np.concatenate([middle - aim + side / 2, size]) * patch_px / side,
                    "present": given.track_id in boxes,
                }
            )
        return examples

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        """The search region is cut from its patch. Half are mirrored, and some lose the hint of motion."""
        side = self.search_px * np.exp(rng.uniform(-0.3, 0.45))
        aim = _PATCH * self.search_px / 2 + side * rng.uniform(-0.4, 0.4, 2)
        box = np.concatenate([example["box"][:2] - aim + side / 2, example["box"][2:]]) * self.search_px / side
        pictures = {name: region(example[name], aim, side, self.search_px) for name in ("search", "before")}
        pictures["template"] = example["template"]
        if rng.random() < _WITHOUT_MOTION:
            pictures["before"] = pictures["search"]
        if rng.random() < 0.5:
            pictures = {name: cv2.flip(picture, 1) for name, picture in pictures.items()}
            box[0] = self.search_px - box[0]
        inside = ((box[:2] > 0) & (box[:2] < self.search_px)).all()
        return pictures | {"box": box.astype(np.float32), "present": bool(example["present"] and inside)}
