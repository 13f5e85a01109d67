from collections import Counter
from itertools import islice

import pytest
import torch
from torch.utils.data import DataLoader

from baselines.baseline import Examples
from baselines.pose.data import PoseExamples
from baselines.stream import Stream


class Numbers(Examples):
    def __len__(self):
        return 60

    def read(self, index, rng):
        return [{"number": index}]


def numbers(stream, count):
    return [example["number"] for example in islice(stream, count)]


def test_processes_share_a_pass_without_overlap_and_the_next_has_another_order():
    first, second = (numbers(Stream(Numbers(), rank=rank, processes=2), 60) for rank in range(2))
    assert sorted(first[:30] + second[:30]) == sorted(first[30:] + second[30:]) == list(range(60))
    assert first[:30] != first[30:]


def test_workers_share_a_pass_without_overlap():
    loader = DataLoader(Stream(Numbers()), None, num_workers=2, multiprocessing_context="fork")
    assert sorted(numbers(loader, 60)) == list(range(60))


def test_echoes_are_spread_through_the_pool_and_all_examples_get_as_many():
    drawn = numbers(Stream(Numbers(), echo=4, pool=20), 2400)
    assert set(Counter(drawn).values()) <= set(range(32, 45)) and len(set(drawn[:8])) > 5


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_read_what_the_parent_reads_though_it_has_the_shards_open(shards, start):
    examples = PoseExamples(shards, {"rgb": ["rgb", "lidar"]})
    expected = [examples.collate(examples[index]) for index in range(len(examples))]
    loader = DataLoader(examples, None, num_workers=1, collate_fn=examples.collate, multiprocessing_context=start)
    torch.testing.assert_close(list(loader), expected, rtol=0, atol=0)
