"""A second reading of the structured form, which shares nothing with `annotate`.

It is that of an ordinary viewer: each threshold lies between what is beyond doubt and what is barely arguable.
"""

import cmath
import math

import numpy as np

LOOKS_LIKE = {"car": "van", "van": "car", "truck": "freight_car", "freight_car": "truck", "drone": "bird"}
SHADES = {"white": {"grey"}, "grey": {"white", "black"}, "black": {"grey"}, "red": {"orange"}, "orange": {"red"}}


class Viewer:
    def __init__(self, clip):
        self.clip, self.last = clip, len(clip.times_s) - 1
        self.second = round(1 / (clip.times_s[1] - clip.times_s[0]))
        poses, velocities = (
            clip.objects["world_from_object"].swapaxes(0, 1),
            clip.objects["velocity_mps"].swapaxes(0, 1),
        )
        self.flies = [track["category"] in ("drone", "bird") for track in clip.tracks]
        ways = np.where(np.array(self.flies)[:, None, None], velocities, poses[..., :3, 0])
        self.way = np.exp(1j * np.arctan2(ways[..., 1], ways[..., 0])).tolist()
        self.place, self.height = (poses[..., 0, 3] + 1j * poses[..., 1, 3]).tolist(), poses[..., 2, 3].tolist()
        self.speed = np.linalg.norm(velocities, axis=-1).tolist()
        self.travels = (np.hypot(velocities[..., 0], velocities[..., 1]) > 0.5).tolist()
        self.log_range = np.log(np.linalg.norm(poses[..., :3, 3] - clip.cameras[:, :3, 3], axis=-1)).tolist()
        self.shown = (clip.boxes["xyxy"][..., 2] > 0).T

    def picks(self, form):
        """The track ids that fit."""
        return [i + 1 for i in self.looking_like(form) if self.does_in_turn(i, form["stages"])]

    def looking_like(self, look):
        colours = {look["colour"], *SHADES.get(look["colour"], ())}
        return [
            i
            for i, track in enumerate(self.clip.tracks)
            if track["category"] in (look["category"], LOOKS_LIKE.get(look["category"]))
            and (look["colour"] is None or track["colour"] in colours)
            and self.shown[i].any()
        ]

    def does_in_turn(self, i, stages):
        since = 0
        for stage in stages:
            others = [j for j in self.looking_like(stage["other"]) if j != i] if stage["other"] else [None]
            half = {"early": range(self.last // 2), "late": range(self.last // 2, self.last)}
            frames = [t for t in half.get(stage["when"], range(self.last)) if t >= since]
            since = next((t for t in frames for j in others if self.does(i, stage["event"], t, j)), None)
            if since is None:
                return False
        return True

    def does(self, i, event, t, j=None):
        """Whether it is under way from frame t to the next."""
        speed, second = self.speed[i], range(t, min(t + self.second, self.last) + 1)
        if j is not None and self.flies[i] != self.flies[j]:
            return False
        if event.endswith("_behind"):
            ahead = self.seen_from(i, j, t)
            return self.does(i, event.removesuffix("_behind"), t) and ahead.real > 0 and self.near(i, j, ahead)
        match event:
            case "waits" | "hovers":
                return all(speed[u] < 1 for u in second)
            case "keeps_still":
                return max(speed) < 1
            case "starts":
                return speed[t] < 1 <= speed[t + 1] and min(speed[: t + 1]) < 0.6 and max(speed[t:]) > 2
            case "stops":
                return speed[t] >= 1 > speed[t + 1] and min(speed[t:]) < 0.6 and max(speed[: t + 1]) > 2
            case "speeds_up" | "slows_down":
                return self.swing(speed, t) * (1 if event == "speeds_up" else -1) > 3
            case "climbs" | "descends":
                return self.swing(self.height[i], t) * (1 if event == "climbs" else -1) > 2
            case "recedes" | "approaches":
                return self.swing(self.log_range[i], t) * (1 if event == "recedes" else -1) > math.log(1.25)
            case "turns_left" | "turns_right":
                return self.swing(self.bearings(i), t) * (1 if event == "turns_left" else -1) > 45
            case "turns_around":
                return abs(self.swing(self.bearings(i), t)) > 140
            case "goes_straight":
                return all(speed[u] > 1 and abs(self.angle(i, u, i, t)) < 4 for u in second)
            case "keeps_straight":
                return min(speed) > 1 and np.ptp(self.bearings(i)) < 30
        return speed[t] > 1 and self.relates(i, event, t, j)

    def relates(self, i, event, t, j):
        now, then, angle = self.seen_from(i, j, t), self.seen_from(i, j, t + 1), abs(self.angle(i, t, j, t))
        aside_m = math.hypot(now.imag, (self.height[i][t] - self.height[j][t]) * self.flies[i])
        moving, goes_by = self.speed[j][t] > 0.7, now.real > 0 >= then.real and aside_m < 12
        match event:
            case "follows" | "leads":
                return moving and angle < 35 and aside_m < 3 and 0 < now.real * (1 if event == "follows" else -1) < 38
            case "overtakes":
                return goes_by and moving and angle < 45
            case "passes":
                return goes_by and not moving
            case "meets":
                return goes_by and moving and angle > 135
            case "crosses":
                before, after = self.seen_from(j, i, t), self.seen_from(j, i, t + 1)
                return 45 < angle < 135 and 0 < before.real < 30 and before.imag * after.imag <= 0 < 8 - abs(after.imag)
        raise KeyError(event)

    def near(self, i, j, ahead):
        return abs(ahead) - (self.clip.tracks[i]["size_m"][0] + self.clip.tracks[j]["size_m"][0]) / 2 < 20

    def seen_from(self, i, j, t):
        """Where j is for i: ahead is the real part, and to the left the imaginary part."""
        return (self.place[j][t] - self.place[i][t]) / self.way[i][t]

    def angle(self, i, t, j, u):
        return math.degrees(cmath.phase(self.way[i][t] / self.way[j][u]))

    def bearings(self, i):
        """Degrees turned to the left so far."""
        steers = self.travels[i]
        turns = [
            self.angle(i, t + 1, i, t) * (not self.flies[i] or (steers[t] and steers[t + 1])) for t in range(self.last)
        ]
        return np.cumsum([0, *turns]).tolist()

    def swing(self, values, t):
        """The whole of the rise, or of the fall, that the step from frame t belongs to."""
        sign, first, last = np.sign(values[t + 1] - values[t]), t, t + 1
        while first and sign * (values[first] - values[first - 1]) > 1e-3:
            first -= 1
        while last < self.last and sign * (values[last + 1] - values[last]) > 1e-3:
            last += 1
        return (values[last] - values[first]) * (abs(values[t + 1] - values[t]) > 2e-3)
