"""A run's folder. docs/training.md describes its files; none of them holds pickled code."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save

import simgen
from baselines.baseline import Baseline
from baselines.catalogue import MODELS, look_up
from baselines.recipe import MACHINE_KEYS
from scenarios.errors import InputError, RunError
from simgen.outputs import DRAFT, new_file

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS, CHECKPOINT, LOCK = "run.json", "weights.safetensors", "resume.ckpt", ".lock"


def write_json(path: Path, value: Any) -> None:
    with new_file(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n", "utf-8")


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        version = description["format_version"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a run (it has no {DESCRIPTION}); give the --out of `simgen train`") from None
    except (ValueError, KeyError, TypeError):
        raise RunError(f"{folder / DESCRIPTION} is damaged") from None
    if version > FORMAT_VERSION:
        raise RunError(f"{folder} has format version {version}, and this simgen reads up to {FORMAT_VERSION}; upgrade")
    return description


def describe(model: str, preset: str, recipe: dict[str, Any], data: dict[str, Any], facts: Any) -> dict[str, Any]:
    versions = {"format_version": FORMAT_VERSION, "simgen_version": simgen.__version__}
    return versions | {"model": model, "preset": preset, "recipe": recipe, "data": data, "facts": facts}


def check_folder(folder: Path, asked: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but this very run."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder")
    names = [path.name for path in folder.glob("*") if path.name != LOCK and not path.name.startswith(DRAFT)]
    if names and DESCRIPTION not in names:
        raise InputError(f"{folder} holds other files ({min(names)}); give a new or an empty folder")
    if names:
        there, here = (
            {"model": run["model"], "data": run["data"], **run["recipe"]} for run in (read_description(folder), asked)
        )
        if differing := [key for key in here if key not in MACHINE_KEYS and there.get(key) != here[key]]:
            key = differing[0]
            detail = "it has other training clips" if key == "data" else f"its {key} is {there.get(key)}"
            raise InputError(f"{folder} holds another run ({detail}); give a new folder")


def save_weights(model: Baseline, folder: Path) -> None:
    with new_file(folder / WEIGHTS) as draft:
        draft.write_bytes(save({name: values.cpu().contiguous() for name, values in model.state_dict().items()}))


def untrained(description: dict[str, Any]) -> Baseline:
    kind = look_up(description["model"], MODELS, "model")[1]
    try:
        recipe = kind.recipe_kind(**description["recipe"] | {"pretrained": False})
    except ValidationError as error:
        raise RunError(f"this simgen cannot read the run's key {error.errors()[0]['loc']}; upgrade it") from None
    return kind(recipe, description["facts"])


def load_run(folder: Path, device: str = "cpu") -> Baseline:
    """The trained model, ready to predict."""
    description = read_description(folder)
    if not (folder / WEIGHTS).exists():
        raise InputError(f"{folder} is not finished; the same `simgen train` goes on where it stopped")
    model = untrained(description)
    try:
        model.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise RunError(f"{folder / WEIGHTS} is damaged, or of another run ({str(error).splitlines()[0]})") from None
    return model.to(device).eval()
