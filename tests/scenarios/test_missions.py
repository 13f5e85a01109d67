import json

import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.loading import load_scenario

# On WGS 84 at 45 degrees north, a degree is this many metres east and north.
DEGREE_M = np.array([78_846.8, 111_131.7])
CORNERS_M = np.array([(0, 0, 30), (80, 0, 30), (80, 50, 40), (0, 50, 40.0)])
TABLE = "t_s,x_m,y_m,z_m\n0,0,0,10\n2.5,10.25,0,10\n5,10.25,-7.5,12\n"


def fix(east_m, north_m, up_m):
    longitude, latitude = (np.array([7, 45]) + (east_m, north_m) / DEGREE_M).tolist()
    return latitude, longitude, float(up_m)


FIXES = [fix(*corner) for corner in CORNERS_M]


def item(command, place=(0, 0, 0), first=(), frame=3, **more):
    params = [*first, *[None] * (4 - len(first)), *place]
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": params} | more


def plan(*items):
    return json.dumps({"mission": {"hoverSpeed": 4, "plannedHomePosition": [45, 7, 300], "items": items}})


def waypoints(frame, base_m):
    rows = [(0, 45, 7, 300), *((frame, latitude, longitude, up + base_m) for latitude, longitude, up in FIXES)]
    return "QGC WPL 110\n" + "".join(
        "\t".join(map(str, (n, 0, frame, 16, 0, 0, 0, 0, *place, 1))) + "\n" for n, (frame, *place) in enumerate(rows)
    )


def gpx(outer, inner, extra=lambda n: ""):
    points = (
        f'<{inner} lat="{a}" lon="{b}"><ele>{c + 300}</ele>{extra(n)}</{inner}>' for n, (a, b, c) in enumerate(FIXES)
    )
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1">{outer.format("".join(points))}</gpx>'


def kml(shape):
    namespaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f"<kml {namespaces}><Document><Placemark>{shape}</Placemark></Document></kml>"


def clock(n):
    return f"2024-05-31T12:0{n}:00Z"


LINE = " ".join(f"{b},{a},{c}" for a, b, c in FIXES)
TRACK = "".join(f"<when>{clock(n)}</when><gx:coord>{b} {a} {c}</gx:coord>" for n, (a, b, c) in enumerate(FIXES))
RING = f"<LinearRing><coordinates>{LINE}</coordinates></LinearRing>"
RELATIVE = "<altitudeMode>relativeToGround</altitudeMode>"
NESTED = {"complexItemType": "survey", "TransectStyleComplexItem": {"Items": [item(16, each) for each in FIXES]}}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **keys):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_scenario("smoke", {"drones.path": {"kind": "mission", "file": tmp_path / name} | keys}).drones.path

    return read


def corners(path):
    points_m = path.route.points_m
    return points_m[np.r_[True, path.route.lengths_m > 1e-6]]


@pytest.mark.parametrize(
    ("name", "text", "keys", "length_s"),
    [
        ("a.plan", plan(*(item(16, each) for each in FIXES)), {}, 211 / 4),
        ("nested.plan", plan(NESTED), {"cruise_mps": 10}, 21.1),
        ("a.waypoints", waypoints(3, 0), {}, 211 / 5),
        ("sea.txt", waypoints(0, 300), {}, 211 / 5),
        ("mislabelled.WAYPOINTS", waypoints(0, 0).replace(".", ","), {}, 211 / 5),
        ("feet.csv", "Lat,Lon,Altitude (ft)\n" + "".join(f"{a},{b},{c / 0.3048}\n" for a, b, c in FIXES), {}, 211 / 5),
        ("route.gpx", gpx("<rte>{}</rte>", "rtept"), {"height_m": 30}, 211 / 5),
        (
            "a.gpx",
            gpx("<trk><trkseg>{}</trkseg></trk>", "trkpt", lambda n: f"<time>{clock(n)}</time>"),
            {"height_m": 30},
            180,
        ),
        ("a.kml", kml(f"<LineString>{RELATIVE}<coordinates>{LINE}</coordinates></LineString>"), {}, 211 / 5),
        ("track.kml", kml(f"<gx:Track>{RELATIVE}{TRACK}</gx:Track>"), {}, 180),
        ("tracks.kml", kml(f"<gx:MultiTrack>{RELATIVE}<gx:Track>{TRACK}</gx:Track></gx:MultiTrack>"), {}, 180),
        ("outline.kml", kml(f"<Polygon>{RELATIVE}<outerBoundaryIs>{RING}</outerBoundaryIs></Polygon>"), {}, 211 / 5),
    ],
    ids=lambda value: str(value)[:12],
)
def test_every_format_gives_the_same_flight_at_true_scale(read, name, text, keys, length_s):
    path = read(name, text, **keys)
    np.testing.assert_allclose(corners(path), CORNERS_M, atol=0.01)
    assert path.route.legs_s(5).sum() == pytest.approx(length_s, rel=1e-3)


def test_an_autopilots_items_are_flown_and_the_others_are_named(read):
    items = [
        item(22, (0, 0, 20)),
        item(2000, frame=2),
        item(201, fix(500, 500, 0)),
        item(16, fix(40, 0, 20), [3], doJumpId=7),
        item(178, first=[1, 10], frame=2),
        item(16, fix(40, 30, 20)),
        item(177, first=[7, 1], frame=2),
        item(20, frame=2),
    ]
    path = read("a.plan", plan(*items))
    there = [(40, 0, 20), (40, 30, 20)]
    np.testing.assert_allclose(corners(path), [(0, 0, 0), (0, 0, 20), *there, *there, (0, 0, 20), (0, 0, 0)], atol=0.01)
    assert path.route.legs_s(5).sum() == pytest.approx(60 / 4 + 2 * 3 + 160 / 10, rel=1e-3)
    assert "1 camera, 1 gimbal" in path.notes[-1]


def test_a_waypoint_at_height_zero_keeps_the_height(read):
    mission = read("a.plan", plan(item(16, fix(0, 0, 20)), item(16, fix(40, 0, 0)), item(16, fix(40, 30, 20))))
    assert np.ptp(corners(mission)[:, 2]) == 0


def test_a_loiter_circles_clockwise(read):
    x, y, _ = corners(read("a.plan", plan(item(18, fix(0, 50, 20), [2, 0, 15])))).T
    np.testing.assert_allclose(np.hypot(x, y - 50), 15, atol=0.01)
    assert np.diff(np.unwrap(np.arctan2(y - 50, x))).sum() == pytest.approx(-4 * np.pi)


@pytest.mark.parametrize("winding", [1, -1])
def test_a_structure_scan_circles_outside_the_structure_layer_by_layer(read, winding):
    scan = {"complexItemType": "StructureScan", "polygon": [each[:2] for each in FIXES[::winding]], "Layers": 2}
    scan |= {"CameraCalc": {"DistanceToSurface": 10, "AdjustedFootprintFrontal": 8}, "EntranceAltitude": 50}
    points_m = corners(read("a.plan", plan(scan | {"StartFromTop": True, "StructureHeight": 30, "ScanBottomAlt": 14})))
    assert points_m[:, 2].tolist() == [50, *[26] * 5, *[18] * 5, 50]
    assert {(x, y) for x, y, _ in points_m.round(1)} == {(-10, -10), (90, -10), (90, 60), (-10, 60)}


def test_litchi_stays_and_changes_speed(read):
    rows = [f"{a},{b},{c},0,0,1500,1,0,{speed}\n" for (a, b, c), speed in zip(FIXES, (8, 0, 10, 3), strict=True)]
    header = (
        "latitude,longitude,altitude(m),heading(deg),actiontype1,actionparam1,actiontype2,actionparam2,speed(m/s)\n"
    )
    path = read("a.csv", header + "".join(rows))
    assert path.route.legs_s(5).sum() == pytest.approx(80 / 8 + 51 / 5 + 80 / 10 + 4 * 1.5, rel=1e-3)
    assert "passed over (4)" in path.notes[-2] and "not used: heading(deg)" in path.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        "\ufeffFlight 7, by the lake\n\n" + TABLE.upper().replace("\n", "\r\n,,,\r\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", "  "),
        "# " + TABLE.replace(",", " ").replace("z_m", "z_m yaw").replace("10\n", "10 90 \n").replace("12", "12 90"),
        "# t x y z\n1 0 0 0 10\n2 2.5 10.25 0 10\n3 5 10.25 -7.5 12\n",
        "Time (milliseconds),x,y,z\n0,0,0,10\n2500,10.25,0,10\n5000,10.25,-7.5,12\n",
        "".join(f'"{line}"\n'.replace(",", '", "').replace(".", ",") for line in TABLE.split()),
        "Up [cm];Time (ms);East;North;\n1000;7000;0;0\n1000;9500;10.25;0\n1200;12000;10.25;-7.5\n",
        "Time (hh:mm:ss),x,y,down\n23:00:00,0,0,-10\n23:00:02.5,10.25,0,-10\n23:00:05,10.25,-7.5,-12\n",
    ],
)
def test_a_table_as_people_save_it_is_the_same_flight(read, text):
    assert read("a.csv", text) == read("a.csv", TABLE) != read("a.csv", TABLE.replace("12", "13"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", TABLE.replace(".", ","), "line 3: has 6 values under 4 headings"),
        ("a.csv", TABLE.replace("10.25", '"1,025"'), "line 3: '1,025' has a comma, and"),
        ("a.csv", "t;x;y;z\n0;0;0;9\n500;1,250;0;9", "line 3: '1,250' may be thousands"),
        ("a.csv", TABLE.replace("-7.5", "n/a"), "line 4: y_m: 'n/a' is not a number"),
        ("a.csv", TABLE.replace("2.5", "#N/A"), "line 3: t_s: '#N/A' is not"),
        ("a.csv", TABLE.replace(",12", ""), "line 4: z_m: is empty"),
        ("a.csv", TABLE.replace("2.5", "6"), "line 4: the time goes back"),
        ("a.csv", TABLE.replace("-7.5", "4000"), "line 4: a jump"),
        ("a.csv", TABLE.replace("\n5", "\n5e6"), "as in time_ms"),
        ("a.csv", "time,x,y,z\n0,0,0,9\n9000,60,0,9", "name the unit of its times"),
        ("a.csv", TABLE.replace("t_s", "Time (ticks)"), r"Time \(ticks\): this unit is not known"),
        ("a.csv", "X,Y,Z\n7.001,45.001,30\n7.002,45.003,30", "look like degrees"),
        ("a.txt", "wind speed x y z yaw\n3 0 0 9 90", "line 2: has 5 values under 6 headings"),
        ("a.csv", TABLE.replace("t_s", "alt"), "both 'alt' and 'z_m' give the height"),
        ("a.csv", TABLE.replace("z_m", "battery"), "holds no heights"),
        ("a.csv", TABLE.split()[0], "holds no positions"),
        ("a.csv", "0,0,0,10\n1,2,0,10", "no line names the columns"),
        ("a.csv", "lat,lon,alt\n45,7,9\n0,0,9", "line 3: has no position"),
        ("a.csv", "lat,lon,alt\n-157.8,21.2,9", "line 2: -157.8, 21.2 is not a latitude"),
        ("a.csv", "lat,lon,alt\n45,7,9\n46,7,9", "spans 111 km"),
        ("a.csv", TABLE.encode("utf-16"), "save it as UTF-8"),
        ("a.plan", plan(item(2000, frame=2), item(20)), "holds no positions"),
        ("a.plan", plan(item(16, FIXES[1]), item(34, FIXES[2])), r"item 2: command 34 \(DO_ORBIT\) cannot be flown"),
        ("a.plan", plan(item(16, (5, 5, 5), frame=1)), "item 1: frame 1"),
        ("a.plan", plan({"complexItemType": "fwLandingPattern"}), "item 1: this fwLandingPattern"),
        ("a.plan", plan({"command": 16}), "item 1: has no 'params'"),
        ("a.plan", plan(NESTED)[:-9], "not valid JSON"),
        ("a.plan", "[]", "not as QGroundControl writes it"),
        ("a.waypoints", waypoints(3, 0) + "5\t0\t3\t16", "line 7: must be 12 numbers"),
        ("a.gpx", "<gpx></gpx>", "holds no positions"),
        ("a.gpx", "<gpx>", "not valid GPX"),
        ("a.kml", kml("<LineString><coordinates>7,45,0 7.001,45,0</coordinates></LineString>"), "set height_m"),
        ("a.gpx", gpx("<trk><trkseg>{}</trkseg></trk>", "trkpt", "<time>31.05.24 9:0{}</time>".format), "not a time"),
        ("a.kml", '<?xml version="1.0" encoding="ANSI"?>' + kml(""), "unknown encoding"),
        ("a.kmz", "", "give .plan"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_flown_is_named(read, name, text, message):
    with pytest.raises(InputError, match=rf"drones\.path\.file: .*{name}.*{message}"):
        read(name, text)


def test_a_file_lies_relative_to_the_scenario_that_names_it_and_no_path_is_kept(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/base.yaml").write_text("extends: uav-mm3d\ndrones: {path: {kind: mission, file: log.csv}}")
    (tmp_path / "site/log.csv").write_text(TABLE)
    (tmp_path / "s.yaml").write_text("extends: site/base.yaml")
    (tmp_path / "log.csv").write_text(TABLE.replace("12", "14"))
    inherited = load_scenario(tmp_path / "s.yaml")
    monkeypatch.chdir(tmp_path)
    changed = load_scenario("site/base.yaml", ["drones.path.file=log.csv"])
    assert [each.drones.path.route.points_m[-1, 2] for each in (inherited, changed)] == [12, 14]
    assert "site" not in inherited.drones.model_dump_json() != changed.drones.model_dump_json()
