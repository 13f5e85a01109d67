"""How well a sentence fits each track: by its look, by what it does, and by the neighbour that fits best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from baselines.grounding.grounder import WORD
from baselines.grounding.movement import OWN_FEATURES, PAIR_FEATURES, Conduct
from simgen.progress import progress_bar

_WIDTH, _CLIPS_A_STEP, _LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT, _IMPOSSIBLE = 48, 8, 6e-3, 0.1, 0.15, -1e4


class Lesson(NamedTuple):
    """A clip's tracks and sentences, and the track that each sentence is about."""

    conduct: Conduct
    sentences: Sequence[str]
    answers: Sequence[int]


def words_of(sentence: str) -> list[str]:
    return WORD.findall(sentence.lower())


def _layers(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, _WIDTH))


class Matcher(nn.Module):
    """It knows no English but what it learns from the sentences that it is taught."""

    def __init__(self, vocabulary: Sequence[str], looks: int) -> None:
        super().__init__()
        self.numbers = {word: number for number, word in enumerate(vocabulary, 1)}  # 0 is any other word
        self.words = nn.Sequential(nn.Embedding(len(vocabulary) + 1, _WIDTH, padding_idx=0), nn.Dropout(_DROPOUT))
        self.looks = nn.Parameter(torch.zeros(len(vocabulary) + 1, looks))  # what each word says of one
        self.reader = nn.GRU(_WIDTH, _WIDTH, bidirectional=True, batch_first=True)
        self.roles = nn.Linear(2 * _WIDTH, 2)  # whether a word is about the target or the neighbour
        self.asks = nn.Linear(2 * _WIDTH, 2 * _WIDTH + 1)
        self.own, self.pair = _layers(OWN_FEATURES), _layers(PAIR_FEATURES)

    def forward(self, conducts: Sequence[Conduct], sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        """For each clip, logits (sentences, tracks)."""
        read = self._read([sentence for own in sentences for sentence in own])
        parts = zip(*(each.split([len(own) for own in sentences]) for each in read), strict=True)
        return [self._fit(conduct, *asked) for conduct, asked in zip(conducts, parts, strict=True)]

    def _read(self, sentences: Sequence[str]) -> tuple[Tensor, ...]:
        numbers = [torch.tensor([self.numbers.get(word, 0) for word in words_of(each)] or [0]) for each in sentences]
        lengths, ids = list(map(len, numbers)), pad_sequence(numbers, batch_first=True).to(self.looks.device)
        packed = pack_padded_sequence(self.words(ids), torch.tensor(lengths), batch_first=True, enforce_sorted=False)
        states = pad_packed_sequence(self.reader(packed)[0], batch_first=True)[0]
        real = (ids > 0)[..., None]
        looks = 5 * (self.roles(states).softmax(2) * real).transpose(1, 2) @ self.looks[ids]
        return *looks.unbind(1), *((self.asks(states) * real).sum(1) / 4).split(_WIDTH, 1)

    def _fit(self, conduct: Conduct, look: Tensor, its_look: Tensor, act: Tensor, tie: Tensor, alone: Tensor) -> Tensor:
        """What sentences ask for: the target's look, the neighbour's, an act, a tie between the two, or no tie."""
        looks, own, pairs = (look.new_tensor(values) for values in (conduct.look, conduct.own, conduct.pairs))
        others = torch.from_numpy(conduct.neighbours).to(look.device)
        ties = torch.einsum("sw,tnw->stn", tie, self.pair(pairs)) + (its_look @ looks.T)[:, others]
        ties = ties.masked_fill(others == torch.arange(len(others), device=look.device)[:, None], _IMPOSSIBLE)
        return look @ looks.T + act @ self.own(own).T + torch.logaddexp(ties.logsumexp(2), alone)

    def learn(self, lessons: Sequence[Lesson], steps: int, rng: np.random.Generator, progress: bool) -> None:
        adam = torch.optim.AdamW(self.requires_grad_().train().parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(adam, _LEARNING_RATE, steps + 1, pct_start=0.13)
        for _ in progress_bar("learning the sentences", "step", range(steps), disable=not progress):
            drawn = (lessons[index] for index in rng.integers(len(lessons), size=_CLIPS_A_STEP))
            conducts, sentences, answers = zip(*drawn, strict=True)
            losses = [
                functional.cross_entropy(logits, logits.new_tensor(own).long(), reduction="none")
                for logits, own in zip(self(conducts, sentences), answers, strict=True)
            ]
            adam.zero_grad()
            torch.cat(losses).mean().backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1)
            adam.step()
            schedule.step()
        self.eval()
