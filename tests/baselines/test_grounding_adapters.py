"""The parts of `more-ground`, on miniatures with random weights."""

from itertools import compress

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from baselines.grounding.adapters import AlignmentAdapter, PrefixAdapter, motion_loss
from baselines.grounding.backbones import cache_folder, load_backbone
from baselines.grounding.grounder import WORD
from baselines.grounding.more import tells_of_motion
from scenarios.errors import InputError

PICTURE = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def miniature(name):
    return load_backbone.__wrapped__(name, False, "cpu", "32")


def test_the_prefix_adapter_follows_equations_2_to_4():
    adapter, tokens = PrefixAdapter(2, 4), torch.tensor([[[np.log(3), 1], [0, 5], [9, 9]]], dtype=torch.float32)
    adapter.scorer.weight.data = torch.tensor([[1.0, 0]])
    prompts, log_weights = adapter(tokens, torch.tensor([[True, True, False]]))
    assert log_weights.exp()[0].tolist() == pytest.approx([0.75, 0.25, 0])
    assert torch.allclose(prompts.flatten(), adapter.project(torch.tensor([0.75 * float(np.log(3)), 2])), atol=1e-6)
    assert motion_loss(log_weights, torch.tensor([[False, True, False]])).item() == pytest.approx(np.log(4))


def test_the_alignment_adapter_follows_equations_5_and_6():
    adapter, frames = AlignmentAdapter(4), torch.randn(3, 1, 4)  # with one cell, attention gives the state itself
    state = frames[0]
    for own, given in zip(frames, adapter(frames), strict=True):
        aligned = adapter.fuse(torch.cat([own, state], 1))
        state = torch.lerp(own, aligned, adapter.gate(torch.cat([own, aligned], 1)).sigmoid())
        assert torch.allclose(given, state, atol=1e-6)


def test_motion_words_are_those_that_the_bare_sentence_lacks():
    spans = [(0, 1), (1, 5), (5, 9), (9, 13), (13, 15), (15, 16)]
    assert tells_of_motion(spans, "A red car stops.", "A red car.") == [False, False, False, True, True, False]
    words = list(WORD.finditer(text := "A van that turns to its left behind a bus."))
    labels = tells_of_motion([word.span() for word in words], text, "The van and a bus.")
    assert [word[0] for word in compress(words, labels)] == ["turns", "to", "left", "behind"]


def test_smolvlms_tokens_are_those_of_transformers():
    backbone = miniature("smolvlm")
    pixels = torch.from_numpy(PICTURE / 127.5 - 1).permute(2, 0, 1)[None, None]
    theirs = backbone.model.get_image_features(pixels).pooler_output[0]
    assert torch.allclose(backbone.features(PICTURE, (128, 128)).tokens.float(), theirs, rtol=0.01, atol=1e-3)


@pytest.mark.parametrize("name", ["smolvlm", "qwen"])
def test_sentences_that_share_a_clip_are_decoded_as_if_alone(name):
    backbone = miniature(name)
    seen, last, rows = torch.randn(5, 32), torch.randn(1, 32), [torch.randn(2, 32), torch.randn(4, 32)]
    asked = torch.cat([pad_sequence(rows, batch_first=True), last.expand(2, 1, 32)], 1)
    for row, state in zip(rows, backbone.decode(seen, asked, asked.any(2))[:, -1], strict=True):
        alone = backbone.decoder(inputs_embeds=torch.cat([seen, row, last])[None])[0][0, -1]
        assert torch.allclose(state, alone, atol=1e-4)


def test_qwens_features_are_kept_in_the_precision_that_it_is_published_in():
    features = load_backbone.__wrapped__("qwen", False, "cpu", "bf16").features(PICTURE, (56, 56))
    assert torch.equal(features.cells.flatten(0, 1), features.tokens) and len(list(cache_folder().iterdir())) == 1


def test_features_are_kept_and_never_stale(monkeypatch):
    backbone, changed, other = miniature("smolvlm"), miniature("smolvlm"), PICTURE.copy()
    next(changed.model.parameters()).data *= 2
    other[0, 0] += 128
    asked = [(backbone, PICTURE, 128), (backbone, other, 128), (backbone, PICTURE, 64), (changed, PICTURE, 128)]
    first, *_ = (own.features(picture, (side, side)) for own, picture, side in asked)
    files = list(cache_folder().iterdir())
    assert len(files) == len(asked)
    with monkeypatch.context() as patch:
        patch.setattr(type(backbone), "_encode", None)
        assert torch.equal(miniature("smolvlm").features(PICTURE, (128, 128)).cells, first.cells)
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert torch.equal(backbone.features(PICTURE, (128, 128)).cells, first.cells)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "no such folder"),
        ("{}", "no model loads"),
        ('{"model_type": "idefics3"}', "no model loads"),
        ('{"model_type": "bert"}', "give a SmolVLM or a Qwen2.5-VL$"),
    ],
)
def test_a_folder_without_a_backbone_is_bad_input(tmp_path, config, message):
    if config:
        (tmp_path / "model").mkdir()
        (tmp_path / "model/config.json").write_text(config)
    with pytest.raises(InputError, match=message):
        load_backbone(str(tmp_path / "model"), True, "cpu", "32")
