"""Four procedural towns. They are our own, in the character of the CARLA maps whose names they bear."""

from simgen.stages.embedded.towns.countryside import farmland
from simgen.stages.embedded.towns.layouts import city, river_town, waterfront
from simgen.stages.embedded.towns.masts import raise_poles
from simgen.stages.embedded.towns.town import Town

LAYOUTS = {"Town01": river_town, "Town03": city, "Town07": farmland, "Town10HD": waterfront}


def build_town(name: str, seed: int, winter: bool, traffic: bool = False) -> Town:
    """The season changes the trees and nothing else. Traffic takes the place of the town's own cars."""
    town = Town(seed, winter, traffic)
    LAYOUTS[name](town)
    raise_poles(town)
    if traffic:
        town.open_roads()
    return town
