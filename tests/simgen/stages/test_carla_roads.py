"""Lanes from CARLA's own reader of OpenDRIVE, and the stand-in's parked car."""

from contextlib import closing

import numpy as np
import pytest

from scenarios.lanes import OPEN_ROAD
from tests.clips import only, record
from tests.standin import StandIn, town

carla = pytest.importorskip("carla")
from simgen.stages.carla.roads import read_roads  # noqa: E402
from simgen.stages.carla.stage import CarlaStage  # noqa: E402


def road(number, start, length, links, junction=-1, shape="<line/>", sections=(0,)):
    lane = '<lane id="-1" type="driving"><link><predecessor id="-1"/><successor id="-1"/></link>'
    lane += '<width sOffset="0" a="4" b="0" c="0" d="0"/></lane>'
    cut = "".join(
        f'<laneSection s="{s}"><center><lane id="0" type="none"/></center><right>{lane}</right></laneSection>'
        for s in sections
    )
    return f"""<road name="" length="{length}" id="{number}" junction="{junction}"><link>{links}</link><planView>
    <geometry s="0" x="{start[0]}" y="{start[1]}" hdg="{start[2]}" length="{length}">{shape}</geometry></planView>
    <lanes><laneOffset s="0" a="0" b="0" c="0" d="0"/>{cut}</lanes></road>"""


def test_sections_are_joined_and_a_junction_forks_to_the_left():
    def to(number):
        before = '<predecessor elementType="road" elementId="1" contactPoint="end"/>'
        return f'{before}<successor elementType="road" elementId="{number}" contactPoint="start"/>'

    roads = [
        road(1, (0, 0, 0), 50, '<successor elementType="junction" elementId="9"/>', sections=(0, 0.2, 30)),
        road(2, (50, 0, 0), 20, to(4), 9, sections=(0, 8)),
        road(3, (50, 0, 0), 5 * np.pi, to(5), 9, '<arc curvature="0.1"/>'),
        road(4, (70, 0, 0), 30, ""),
        road(5, (60, 10, np.pi / 2), 30, ""),
    ]
    ways = "".join(
        f'<connection id="{n}" incomingRoad="1" connectingRoad="{n}" contactPoint="start">'
        '<laneLink from="-1" to="-1"/></connection>'
        for n in (2, 3)
    )
    header = town.OPENDRIVE.partition("<road")[0]
    found = read_roads(carla.Map("fork", f'{header}{"".join(roads)}<junction id="9">{ways}</junction></OpenDRIVE>'), [])
    assert [lane.junction for lane in found.lanes] == [OPEN_ROAD, 9, 9, OPEN_ROAD, OPEN_ROAD]
    assert found.onward == [[1, 2], [3], [4], [], []]
    starts_m = [lane.points_m[0, :2] for lane in found.lanes]
    np.testing.assert_allclose(starts_m, [(0, -2), (50, -2), (50, -2), (70, -2), (62, 10)], atol=0.02)
    np.testing.assert_allclose(found.lanes[-1].points_m[-1], (62, 40, 0), atol=1.01)


def test_the_scenerys_car_gives_way_to_traffic_and_comes_back():
    keys = only("lidar") | {"traffic.count": 12, "drones.count": 0, "duration_s": 0.07}
    with closing(StandIn()) as server:
        with closing(CarlaStage(server.address)) as stage:
            assert len(record(stage, keys)[0].objects) > 8
            assert [town.BOXES[number][0] for number in server.state["found"]["hidden"]] == [town.CAR]
        assert server.state["found"]["hidden"] == []
    ground_m = np.array([place.ground_m for place in stage.roads.places])
    np.testing.assert_allclose(ground_m[0], (-33.75, -19.9, town.GROUND_Z), atol=0.01)
    assert set(ground_m[1:, 1].round(1)) == {-15.1, -35.1}  # the middles of the parking lanes
