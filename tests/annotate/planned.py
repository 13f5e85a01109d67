"""Clips that are planned and never rendered: their labels come from projecting each object's 3D box."""

from types import SimpleNamespace

import numpy as np

from annotate.objects import OBJECT
from scenarios.motion import plan_motion
from scenarios.plans import as_drawn
from sensors import frames
from sensors.readings import BOX
from simgen.running.narrator import Narrator


def planned_clip(scenario, plan, site):
    scenario = as_drawn(scenario, plan)
    motion, camera = plan_motion(scenario, plan, site), scenario.rig.lead
    flyers = [scenario.flyer(actor.model) for actor in plan.actors]
    colours = np.random.default_rng(plan.seed).choice(["white", "grey", "black"], len(flyers)).tolist()
    tracks = [{"category": f.category, "colour": c, "size_m": f.size_m} for f, c in zip(flyers, colours, strict=True)]
    vehicles = motion.traffic.vehicles if motion.traffic else ()
    tracks += [{"category": each.category, "colour": each.colour, "size_m": each.size_m} for each in vehicles]
    times_s = np.arange(1, scenario.frames + 1) / scenario.rate_hz
    cameras = np.array([motion.world_from_rig(t) for t in times_s]) @ scenario.sensors[camera].rig_from_sensor
    clip = filmed(tracks, times_s, *motion.at(times_s), cameras, scenario.view_of(camera), site.heights)
    clip.expressions, clip.followed = narrated(clip, scenario, plan), motion.target
    return clip


def filmed(tracks, times_s, poses, velocities, cameras, grid, heights):
    objects, boxes = np.zeros(poses.shape[:2], OBJECT), np.zeros(poses.shape[:2], BOX)
    objects["world_from_object"], objects["velocity_mps"] = poses, velocities
    corners_m = np.array([frames.box_corners(np.array(track["size_m"])) for track in tracks])
    in_camera = np.linalg.inv(cameras)[:, None] @ poses
    points_m = corners_m @ in_camera[..., :3, :3].swapaxes(-1, -2) + in_camera[..., None, :3, 3]
    pixels = grid.project(points_m)
    full = np.stack([pixels.min(axis=2), pixels.max(axis=2)], axis=2)
    shown = full.clip(0, (grid.width, grid.height))
    fraction = np.diff(shown, axis=2).prod(axis=(2, 3)) / np.diff(full, axis=2).prod(axis=(2, 3))
    fraction *= grid.faces(points_m).all(axis=2)
    fraction *= heights.clear_between(poses[..., :3, 3] + (0, 0, 1.5), cameras[:, None, :3, 3], steps=24)
    boxes["xyxy"] = shown.reshape(*boxes.shape, 4).round() * (fraction > 0)[..., None]
    boxes["visible_fraction"], boxes["contrast_to_noise"] = fraction, 10
    return SimpleNamespace(tracks=tracks, times_s=times_s, objects=objects, boxes=boxes, cameras=cameras)


def narrated(clip, scenario, plan):
    narrator, sensor = Narrator(scenario, plan, clip.tracks), f"sensors/{scenario.rig.lead}"
    for time_s, objects, boxes, pose in zip(clip.times_s, clip.objects, clip.boxes, clip.cameras, strict=True):
        tables = {f"{sensor}/boxes": boxes, f"{sensor}/world_from_sensor": pose[None]}
        narrator.see({"time_ns": np.array([round(time_s * 1e9)]), "objects": objects} | tables)
    return narrator.expressions()
