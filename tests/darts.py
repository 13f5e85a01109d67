"""A mesh that shows which way it is turned: a red nose, a blue tail, a green left wing and a grey fin."""

import numpy as np
import trimesh

# Each part's size, middle and sRGB colour. The whole is 8 long, 5 wide and 3 tall.
PARTS = [
    ((4, 1, 1), (2, 0, 0), (255, 0, 0)),
    ((4, 1, 1), (-2, 0, 0), (0, 0, 255)),
    ((1, 4, 0.5), (0, 2.5, 0), (0, 255, 0)),
    ((1, 0.5, 2), (-3.5, 0, 1.5), (128, 128, 128)),
]


def dart(path, turn=None, unit=1.0):
    """Write it, with each part placed by a node where the format has those."""
    scene, world = trimesh.Scene(), np.eye(4)
    world[:3] = np.c_[unit * np.array(np.eye(3) if turn is None else turn), (7, -3, 11)]
    for size, middle, colour in PARTS:
        box = trimesh.creation.box(size)
        box.visual.vertex_colors = colour
        if path.suffix in (".glb", ".obj"):
            material = trimesh.visual.material.SimpleMaterial(
                diffuse=colour, name=str(sum(colour) + colour.index(max(colour)))
            )
            box.visual = trimesh.visual.TextureVisuals(material=material)
        scene.add_geometry(box, transform=world @ trimesh.transformations.translation_matrix(middle))
    (scene if path.suffix in (".glb", ".obj") else scene.to_mesh()).export(path)
    return path
