"""What `simgen info` says of a dataset's referring expressions."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from annotate.expressions import Expression
from scenarios.errors import InputError
from simgen.cli.words import tally

if TYPE_CHECKING:
    from simgen.store.clips import Clip
    from simgen.store.dataset import Dataset


def _each(dataset: "Dataset") -> Iterator[tuple["Clip", int, Expression]]:
    from simgen.store.selection import in_turn

    return ((clip, *numbered) for clip in in_turn(dataset) for numbered in enumerate(clip.expressions))


def list_expressions(dataset: "Dataset", as_json: bool) -> None:
    if "expressions" not in dataset.scenario:
        raise InputError(f"{dataset.folder} has no expressions; a scenario gets them with `expressions: {{count: 4}}`")
    if as_json:
        entries = [{"clip": clip.id, "split": clip.split} | asdict(each) for clip, _, each in _each(dataset)]
        click.echo(json.dumps(entries, indent=2))
        return
    for clip, number, each in _each(dataset):
        click.echo(f"{clip.id}  {clip.split:<5}  {number:>2}  track {each.track_id:<3}  {each.text}")


def expression_figures(dataset: "Dataset") -> dict[str, Any]:
    """Those of MoRe-UAV's Table 1."""
    if "expressions" not in dataset.scenario:
        return {}
    splits, sums = Counter[str](), Counter(words=0, multi_stage=0, relative=0)
    for clip, _, each in _each(dataset):
        splits[clip.split] += 1
        stages = each.form["stages"]
        relative = any(stage["other"] for stage in stages)
        sums.update(words=len(each.text.split()), multi_stage=len(stages) > 1, relative=relative)
    return {"expressions": {"splits": splits} | {name: total / (splits.total() or 1) for name, total in sums.items()}}


def expression_lines(dataset: "Dataset") -> dict[str, str]:
    if not (figures := expression_figures(dataset).get("expressions")):
        return {}
    means = "; {words:.1f} words, {multi_stage:.0%} multi-stage, {relative:.0%} relative".format_map(figures)
    return {"sentences": tally(figures["splits"]) + means * bool(figures["splits"])}
