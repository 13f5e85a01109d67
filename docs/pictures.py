"""Makes the pictures in this folder: `make pictures`."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline

import simgen
from scenarios.airframes import AIRCRAFT, AIRFRAMES
from scenarios.plans import Actor, plan_clips
from sensors.jit import use_device
from simgen.running.clip import Recording
from simgen.stages.embedded.stage import EmbeddedStage
from simgen.views.drawing import save_picture, tiled, write
from simgen.views.preview import choose_frame, draw_frame

HERE = Path(__file__).parent
RGB_ONLY = {f"rig.sensors.{name}": None for name in ("ir", "dvs", "lidar", "radar")}


def worlds(scratch):
    """The first frame of the first clip of each town and weather: nothing is picked by hand."""
    overrides = RGB_ONLY | {"clips": 1, "duration_s": 0.07, "drones.path.range_m": [10, 40]}
    clips = simgen.generate("uav-mm3d", scratch, overrides=overrides)
    panels = []
    for clip in sorted(clips, key=lambda clip: [each.weather for each in clips].index(clip.weather)):
        panels.append(cv2.resize(clip[0]["rgb"].image, (640, 360), interpolation=cv2.INTER_AREA))
        write(panels[-1], f"{clip.town}  {clip.weather}", 8, 350)
    return tiled(panels, 4)


def aerial(scratch):
    """The first clip of `drone-vehicle` in each town and lighting: colour, and thermal with its oriented boxes."""
    clips, panels = simgen.generate("drone-vehicle", scratch, overrides={"clips": 1}), []
    for clip in sorted(clips, key=lambda clip: [each.weather for each in clips].index(clip.weather)):
        rgb, ir = clip[0]["rgb"], clip[0]["ir"]
        thermal = cv2.cvtColor(ir.image, cv2.COLOR_GRAY2RGB)
        cv2.polylines(thermal, [box.oriented.round().astype(np.int32) for box in ir.boxes], True, (90, 255, 90), 2)
        panels.append(cv2.resize(np.hstack([rgb.image, thermal]), (640, 256), interpolation=cv2.INTER_AREA))
        write(panels[-1], f"{clip.town}  {clip.weather}", 8, 246)
    return tiled(panels, 4)


def airframes(scratch):
    """Each airframe held in front of the RGB camera, from ahead and above."""
    stage, panels = EmbeddedStage(), []
    for name, airframe in (AIRFRAMES | AIRCRAFT).items():
        overrides = RGB_ONLY | {"towns": "Town07", "duration_s": 0.07, "drones.count": 1}
        overrides |= {"rig.sensors.rgb": {"width": 768, "height": 504, "fov_deg": 30, "max_exposure_s": 0.0012}}
        overrides |= {"rig.pitch_deg": 24, "rig.height_m": 40}
        overrides |= {"weathers": {"name": "clear_day", "cloud_cover": 0.25, "sun_elevation_deg": 40, "wind_mps": 0}}
        scenario = simgen.load_scenario("smoke", overrides | {"drones.path.range_m": [200, 400]})
        recording = Recording(scenario, plan_clips(scenario)[0], stage)
        rig = recording.motion.world_from_rig(0)
        ahead_rad = np.arctan2(rig[1, 0], rig[0, 0])
        conditions = replace(recording.plan.conditions, sun_azimuth_deg=np.degrees(ahead_rad) + 140)
        recording = Recording(scenario, replace(recording.plan, conditions=conditions, actors=(Actor(name),)), stage)
        # It accelerates toward the camera, and so shows its top.
        times_s, toward = np.linspace(-1, 1, 6)[:, None, None], -rig[:3, 0] * (1, 1, 0)
        place = (
            rig[:3, 3] + 2.15 * np.linalg.norm(airframe.size_m) * rig[:3, 0] + 5.5 * (times_s - 1 / 15) ** 2 * toward
        )
        recording.motion = replace(
            recording.motion,
            positions=make_interp_spline(times_s.ravel(), place),
            yaw_rad=np.array([ahead_rad + 2.55]),
            faces_path=np.array([False]),
            winged=np.array([False]),
        )
        picture = cv2.imdecode(next(recording.frames())["sensors/rgb/encoded"], cv2.IMREAD_COLOR_RGB)
        panels.append(cv2.resize(picture, (384, 252), interpolation=cv2.INTER_AREA))
        write(panels[-1], f"{name}  {max(airframe.size_m):.3g} m", 8, 242)
    return tiled(panels, 5)


def sensors(scratch):
    dataset = simgen.generate("demo", scratch, overrides={"towns": "Town03", "weathers": "clear_day"})
    return draw_frame(choose_frame(dataset, None, None))


if __name__ == "__main__":
    use_device("cpu")
    for make in (worlds, aerial, airframes, sensors):
        if make.__name__ in (sys.argv[1:] or [make.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                save_picture(HERE / f"{make.__name__}.jpg", make(Path(folder)))
