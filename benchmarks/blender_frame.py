"""Times Blender's Cycles on a scene that `throughput` exported. Runs in Blender's own environment.

Cycles gets every advantage: plain colours, no actors, no denoiser, no file, its scene kept between frames, and
its first frame not counted.
"""

import json
import sys
import time

import bpy
import numpy as np
from mathutils import Matrix, Vector


def add_mesh(name, vertices, faces, colours):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces.tolist())
    mesh.attributes.new("albedo", "FLOAT_VECTOR", "FACE").data.foreach_set("vector", colours.ravel())
    mesh.materials.append(bpy.data.materials["matte"])
    return mesh


def add_object(data, world_from_object):
    placed = bpy.data.objects.new(data.name, data)
    placed.matrix_world = Matrix(np.asarray(world_from_object).tolist())
    bpy.context.scene.collection.objects.link(placed)
    return placed


def build(exported):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, tree = bpy.context.scene, bpy.data.materials.new("matte").node_tree
    albedo, diffuse = tree.nodes.new("ShaderNodeAttribute"), tree.nodes.new("ShaderNodeBsdfDiffuse")
    albedo.attribute_name = "albedo"
    tree.links.new(albedo.outputs["Color"], diffuse.inputs["Color"])
    tree.links.new(diffuse.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    meshes = {
        name: add_mesh(name, *(exported[f"{name}/{part}"] for part in ("vertices", "faces", "colours")))
        for name in set(exported["names"].tolist())
    }
    for name, pose in zip(exported["names"].tolist(), exported["poses"], strict=True):
        add_object(meshes[name], pose)

    sun = bpy.data.lights.new("sun", "SUN")
    sun.energy = 4
    add_object(sun, Vector(exported["to_sun"]).to_track_quat("Z", "Y").to_matrix().to_4x4())
    scene.world = bpy.data.worlds.new("sky")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.3, 0.45, 0.8, 1)
    camera = bpy.data.cameras.new("camera")
    camera.angle, camera.clip_end = float(exported["fov_rad"]), 20_000
    scene.camera = add_object(camera, exported["world_from_camera"] @ np.diag([1, -1, -1, 1]))
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.render.resolution_x, scene.render.resolution_y = exported["size_px"].tolist()
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    return scene


def seconds_a_frame(scene, samples, frames):
    scene.cycles.samples, seconds = samples, []
    scene.update_tag()  # or the kept scene would keep its samples too
    for frame in range(frames):
        scene.frame_set(frame + 1)
        started = time.perf_counter()
        bpy.ops.render.render()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


if __name__ == "__main__":
    scene = build(np.load(sys.argv[1]))
    seconds = {samples: seconds_a_frame(scene, samples, 5 if samples == 1 else 1) for samples in map(int, sys.argv[3:])}
    bpy.data.images["Render Result"].save_render(sys.argv[1] + ".png")
    with open(sys.argv[2], "w") as out:
        json.dump({"version": bpy.app.version_string, "seconds": seconds}, out)
