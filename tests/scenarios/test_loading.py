import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from scenarios.errors import InputError
from scenarios.loading import PRESETS, load_scenario
from scenarios.own_airframes import OwnAirframe
from scenarios.paths.kinds import PATHS
from scenarios.schema import Scenario, TrafficSettings
from scenarios.weathers import Weather
from sensors.kinds import KINDS

CLEAN = "towns: [Town01]\nweathers: [fog_night]\nseed: 10\nrig:\n  sensors:\n    lidar: {rays_per_second: 2500000}\n"


def load(folder, text, *overrides):
    (folder / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_scenario(folder / "s.yaml", overrides)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("Town01", "town01").replace("fog_night", "Fog-Night"),
        CLEAN.replace("[Town01]", "Town 01").replace("[fog_night]", "fog night"),
        CLEAN.replace("2500000", "2.5e6").replace("seed: 10", "seed: 1e1"),
        CLEAN.replace("2500000", "2_500_000").replace("seed: 10", "Seed: 010"),
        "---\n# caf\u00e9\n" + CLEAN.replace("10", "'10'") + "\n\n",
    ],
)
def test_files_as_people_save_them_give_the_same_scenario(tmp_path, text):
    assert load(tmp_path, text) == load(tmp_path, CLEAN) != Scenario()


@pytest.mark.parametrize(
    ("text", "line", "key", "advice"),
    [
        ("seed: 1\nduraton_s: 3", 2, "duraton_s", "did you mean duration_s"),
        ("seed: 1\nclips: 2\nseed: 3", 3, "seed", "repeated"),
        ("clips: many", 1, "clips", "whole number"),
        ("clips: true", 1, "clips", "whole number"),
        ("duration_s: 2,5", 1, "duration_s", "point for decimals"),
        ("duration_s: .nan", 1, "duration_s", "number"),
        ("duration_s: 1e9", 1, "duration_s", "600"),
        ("duration_s: 0.01", 1, "duration_s", "at least 0.0667"),
        ("clips: 50000", 1, "clips", "limit is 100,000"),
        ("drones:\n  count: [7, 1]", 2, "drones.count", "write [1, 7]"),
        ("drones:\n  count: [1, 2, 3]", 2, "drones.count", "[low, high]"),
        ("drones:\n  count: 500", 2, "drones.count", "between 0 and 32"),
        ("drones: {airframes: [phantom4, mavik_mini]}", 1, "drones.airframes[1]", "did you mean mavic_mini"),
        ("towns:\n  - Town01\n  - Town02", 3, "towns[1]", "Town01, Town03, Town07, Town10HD"),
        ("towns: [Town01, town01]", 1, "towns", "twice"),
        ("towns: []", 1, "towns", "at least one"),
        ("weathers: [all,\n  fogg]", 2, "weathers[1]", "fog_day"),
        ("weathers:\n  - name: haze\n    visibility: 900", 3, "weathers[0].visibility", "visibility_m"),
        ("weathers: {name: ../x}", 1, "weathers[0].name", "letters"),
        ("rig:\n  sensors:\n    rgb:\n      widht: 3", 4, "rig.sensors.rgb.widht", "did you mean width"),
        ("rig:\n  sensors:\n    rgb: {width: 100000}", 3, "rig.sensors.rgb.width", "4096"),
        ("rig:\n  sensors:\n    zoom: {fov_deg: 9}", 3, "rig.sensors.zoom", "needs `kind`"),
        ("rig:\n  sensors:\n    ir:\n", 3, "rig.sensors.ir", "has no value"),
        ("rig:\n  sensors:\n    lidr: null", 3, "rig.sensors.lidr", "did you mean lidar"),
        ("rig: {sensors: {lidar: {rays_per_second: 1e9}}}", 1, "rig.sensors.lidar.rays_per_second", "4,000,000"),
        ("rig: {sensors: {rgb: {distortion: [-2, 0]}}}", 1, "rig.sensors.rgb", "folds"),
        ("rig: {sensors: {ir: {position_m: [0, 0, -2]}}}", 1, "rig.sensors.ir.position_m", "underground"),
        ("drones: {path: {file: a.plan}}", 1, "drones.path.file", "add `kind: mission`"),
        ("drones:\n  path: {kind: pilott}", 2, "drones.path.kind", "did you mean pilot"),
        ("drones:\n  path:\n  - {}\n  - {kind: pilot, volum_m: 3}", 4, "drones.path[1].volum_m", "mean volume_m"),
        ("drones: {airframes: all, path: {kind: pilot, volume_m: [1, 1, 1]}}", 1, "drones.path", "fixed_wing cannot"),
        ("towns: Town01\nsplit: {by: town}", 2, "split.by", "three towns"),
        ("seed: 1\nextends: nowhere.yaml", 2, "extends", "no file"),
        ("extends: s.yaml", 1, "extends", "loop"),
        ("rig:\n\theight_m: 2", 2, "not valid YAML", "spaces"),
    ],
)
def test_bad_input_names_file_line_key_and_cure(tmp_path, text, line, key, advice):
    with pytest.raises(InputError) as caught:
        load(tmp_path, text)
    assert f"s.yaml, line {line}: {key}: " in str(caught.value) and advice in str(caught.value)


@pytest.mark.parametrize("text", [b"seed: 1 # caf\xe9", "- a list", "a: &a [*a]", "[" * 5000, "#" * 300_000])
def test_what_is_no_scenario_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"s\.yaml"):
        load(tmp_path, text)


def test_extends_merges_by_key_from_a_path_relative_to_the_file(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/base.yaml").write_text("extends: smoke\nrig: {sensors: {zoom: {kind: rgb, fov_deg: 15}}}")
    scenario = load(tmp_path, "extends: shared/base.yaml\nrig: {sensors: {ir: null, rgb: {width: 64}}}", "clips=3")
    assert list(scenario.sensors) == ["rgb", "dvs", "lidar", "radar", "zoom"] and scenario.clips == 3
    assert (scenario.sensors["rgb"].width, scenario.sensors["rgb"].height, scenario.sensors["zoom"].fov_deg) == (
        64,
        180,
        15,
    )


def test_a_path_of_another_kind_inherits_the_keys_that_it_has():
    path = load_scenario("uav-mm3d", ["drones.path.range_m=[5, 9]", "drones.path.kind=pilot"]).drones.path
    assert (path.kind, path.range_m) == ("pilot", (5, 9))
    with pytest.raises(InputError, match="inherits a list"):
        load_scenario("smoke", ["drones.path=[{kind: pilot}, {}]", "drones.path.range_m=9"])


def test_a_fault_is_placed_where_it_was_written(tmp_path):
    (tmp_path / "base.yaml").write_text("\n\nrig: {height_m: -1}")
    with pytest.raises(InputError, match=r"base\.yaml, line 3: rig\.height_m"):
        load(tmp_path, "extends: base.yaml\nrig: {pitch_deg: 3}")
    with pytest.raises(InputError, match="--set clips=0: clips"):
        load(tmp_path, "clips: 2", "clips=0")


def test_overrides_may_be_text_or_values():
    text = load_scenario("smoke", ["drones.count=[2, 4]", "rig.sensors.ir=null", "ideal=true", "rate_hz=1e1"])
    assert text == load_scenario(
        "smoke", {"drones.count": (2, 4), "rig.sensors.ir": None, "ideal": True, "rate_hz": 10}
    )
    assert text.drones.count == (2, 4) and text.ideal and "ir" not in text.sensors


@pytest.mark.parametrize("preset", PRESETS)
def test_a_resolved_scenario_loads_as_itself(tmp_path, preset):
    scenario = load_scenario(preset)
    assert Scenario.model_validate(scenario.model_dump(mode="json")) == scenario


def keys_of(model):
    for name, field in model.model_fields.items():
        yield name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from keys_of(field.annotation)


def test_the_reference_names_every_key_and_its_example_loads(tmp_path):
    reference = (Path(__file__).parents[2] / "docs/scenarios.md").read_text()
    keys = {
        key
        for model in (
            Scenario,
            TrafficSettings,
            Weather,
            OwnAirframe,
            *PATHS.values(),
            *(kind.settings for kind in KINDS.values()),
        )
        for key in keys_of(model)
    }
    audio = (Path(__file__).parents[2] / "docs/audio.md").read_text()
    assert not {key for key in keys if not re.search(rf"\b{key}\b", reference + audio)}
    assert "zoom" in load(tmp_path, re.search(r"```yaml\n(.*?)```", reference, re.DOTALL)[1]).sensors
