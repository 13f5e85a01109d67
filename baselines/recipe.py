"""Recipes: every key of a training run, from a preset and the user's changes."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError

from scenarios.documents import parse
from scenarios.errors import InputError, choices
from scenarios.loading import Overrides
from sensors.settings import AnyCase, Settings, Whole, canonical

# These say where and how a run is made, not what it is, so they may change when it resumes.
MACHINE_KEYS = {"device", "devices", "nodes", "workers", "precision", "checkpoint_steps"}


class Recipe(Settings):
    """The keys of all models. Each model adds its own."""

    max_steps: Whole | None = Field(None, ge=1)
    epochs: float = Field(1, gt=0)  # without max_steps: examples for each training frame
    batch_size: Whole = Field(32, ge=1)  # on each device
    learning_rate: float = Field(1e-3, gt=0)
    weight_decay: float = Field(0, ge=0)
    warm_up: float = Field(0, ge=0, lt=1)  # the share of the steps in which the learning rate rises
    echo: Whole = Field(1, ge=1)  # how often an example that was read is used
    pool: Whole = Field(0, ge=0)  # how many examples are held, to mix them
    pretrained: bool = True
    seed: Whole = Field(0, ge=0, lt=2**32)
    val_frames: Whole | None = Field(None, ge=1)  # the most that `train` scores

    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = "auto"
    devices: Whole = Field(1, ge=1)
    nodes: Whole = Field(1, ge=1)
    workers: Whole = Field(0, ge=0)
    precision: Annotated[Literal["auto", "32", "bf16", "16"], AnyCase] = "auto"
    checkpoint_steps: Whole = Field(250, ge=1)


AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)


def make_recipe(kind: type[AnyRecipe], preset: Mapping[str, Any], overrides: Overrides) -> AnyRecipe:
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={json.dumps(value)}" for key, value in overrides.items()]
    changes: dict[str, Any] = {}
    for override in [overrides] if isinstance(overrides, str) else overrides:
        key, _, value = override.partition("=")
        if canonical(key) not in kind.model_fields:
            raise InputError(f"--set {override}: unknown key; {choices(key, kind.model_fields)}")
        changes |= parse(value, f"--set {override}", (canonical(key),)).data
    if "epochs" in changes:
        changes.setdefault("max_steps", None)  # or the preset's would overrule it
    try:
        return kind.model_validate({**preset, **changes})
    except ValidationError as error:
        fault = error.errors()[0]
        problem = fault["msg"].replace("Input should", "must").removeprefix("Value error, ")
        raise InputError(f"--set {fault['loc'][0]}: {problem}" if fault["loc"] else problem) from None
