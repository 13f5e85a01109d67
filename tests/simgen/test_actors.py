import mitsuba as mi
import numpy as np
import pytest

from scenarios.airframes import AIRFRAMES, FLYERS
from scenarios.vehicles import BODIES
from simgen.actors.hangar import crafts
from simgen.actors.kernel import blade_share
from simgen.actors.parts import LENS
from tests.clips import hovering, only, record

TABLE_2_MM = {
    "avata_2": (185, 212, 64),
    "mavic_mini": (159, 202, 55),
    "phantom_4": (289, 289, 196),
    "matrice_210": (883, 886, 398),
    "matrice_600": (1668, 1518, 727),
    "matrice_300": (810, 670, 430),
    "k3_mini": (130, 70, 55),
}


def vertices(parts):
    return np.vstack([shape.vertices for shape, _ in parts])


@pytest.mark.parametrize("name", TABLE_2_MM)
def test_a_mesh_has_its_published_size(name):
    (craft,), measured = crafts(name), AIRFRAMES[name].published_as
    parts = craft.body.parts + craft.rotors.parts * (measured == "with rotors")
    size_m = np.ptp(vertices(parts), axis=0)
    if measured == "folded":  # the arms lie along the shell
        size_m[:2] = np.ptp(vertices(part for part in parts if part[1].painted), axis=0)[:2]
    np.testing.assert_allclose(size_m * 1000, TABLE_2_MM[name], rtol=0.01)
    assert len(craft.rotors.parts) == (6 if name == "matrice_600" else 4)


@pytest.mark.parametrize("name", FLYERS | BODIES)
def test_the_box_holds_all_that_is_drawn_and_no_more(name):
    points = vertices(part for craft in crafts(name) for part in craft.body.parts + craft.rotors.parts)
    reach = np.abs(points).max(axis=0) / np.divide((FLYERS | BODIES)[name].size_m, 2)
    assert (reach <= 1 + 1e-9).all() and (reach > 0.97).all()


@pytest.mark.parametrize("name", AIRFRAMES)
def test_the_nose_is_on_plus_x(name):
    x, y, _ = vertices(part for part in crafts(name)[0].body.parts if part[1] == LENS).mean(axis=0)
    assert x > 0.05 * AIRFRAMES[name].size_m[0] and abs(y) < 1e-3


def test_blades_turn_and_blur_without_changing_their_area():
    angle = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    ring = mi.Vector2f(0.6 * np.cos(angle), 0.6 * np.sin(angle))

    def shares(turned, sweep):
        return blade_share(ring, *map(mi.Float, (2, turned, sweep))).numpy()

    sharp, blurred, even = shares(0, 0), shares(0, 1), shares(0, 4 * np.pi)
    assert sharp.max() > 0.99 and blurred.max() < 0.3 and np.ptp(even) < 1e-4
    assert blurred.mean() == pytest.approx(sharp.mean(), rel=0.03) == even.mean()
    np.testing.assert_allclose(shares(np.pi / 2, 1), np.roll(blurred, 500), atol=1e-3)


def test_birds_are_labelled_and_flap(embedded):
    def gliding(recording):
        return [(start, (0.01, 0, 0)) for start, _ in hovering((4, 0, 0))(recording)]

    clip = record(
        embedded, only("lidar") | {"drones.count": 0, "birds.count": 1, "ideal": True, "rig.height_m": 40}, gliding
    )
    heights = [np.ptp(frame["lidar"].points_m[frame["lidar"].track_id == 1, 2]) for frame in clip]
    assert clip[0].objects[0].category == "bird" and max(heights) > 1.4 * min(heights)
