"""Frozen vision-language models: a picture's features, a sentence's embeddings, and the decoder that reads both."""

import hashlib
import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from baselines.machine import choose_precision
from scenarios.errors import InputError, RunError
from sensors.arrays import Array
from simgen.outputs import new_file

_FEATURES_VERSION = 1  # raise it when `_encode` changes what it gives
_TINY = {"hidden_size": 32, "intermediate_size": 64}
_TINY_TEXT = _TINY | {"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1}


class Features(NamedTuple):
    cells: Tensor  # (rows, columns, channels): the vision tower's finest output
    tokens: Tensor  # (tokens, channels): what the decoder is given


class Backbone:
    """It is no `nn.Module`, so that a run's weights and checkpoints leave it out."""

    multiple_px: ClassVar[int]  # of a picture's sides

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model.eval().requires_grad_(False), tokenizer
        self.decoder, self.width = model.get_decoder(), model.config.text_config.hidden_size

    @staticmethod
    def miniature() -> Any:
        """A configuration of the same architecture, with a few thousand weights."""
        raise NotImplementedError

    @property
    def cell_channels(self) -> int:
        raise NotImplementedError

    def _encode(self, picture: Array) -> Features:
        raise NotImplementedError

    @cached_property
    def digest(self) -> str:
        """Of the weights, as bfloat16, which they are published in."""
        digest = hashlib.sha256()
        for _, weights in sorted(self.model.state_dict().items()):
            digest.update(weights.bfloat16().cpu().flatten().view(torch.uint8).numpy())
        return digest.hexdigest()

    def features(self, picture: Array, size: tuple[int, int]) -> Features:
        """Kept on disk, under a digest of all that they depend on: so an entry is never stale."""
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        tower = self.model.config.vision_config.to_json_string()
        maker = (_FEATURES_VERSION, transformers.__version__, self.digest, tower, self.model.dtype, picture.shape)
        path = cache_folder() / f"{hashlib.sha256(repr(maker).encode() + picture.tobytes()).hexdigest()}.safetensors"
        try:
            kept = load(path.read_bytes())
        except (OSError, SafetensorError):
            with torch.no_grad(), torch.autocast(self.model.device.type, enabled=False):
                encoded = self._encode(picture)._asdict()
            # Qwen's cells are a view of its tokens, and safetensors refuses shared memory.
            kept = {name: own.bfloat16().contiguous().clone() for name, own in encoded.items()}
            with new_file(path) as draft:
                draft.write_bytes(save(kept))
        return Features(**{name: own.to(self.model.device) for name, own in kept.items()})

    def tokens(self, sentence: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and the span of the sentence that each stands for."""
        if self.tokenizer is None:
            return [ord(letter) % 256 for letter in sentence], [(place, place + 1) for place in range(len(sentence))]
        encoded = self.tokenizer(sentence, add_special_tokens=False, return_offsets_mapping=True)
        return encoded["input_ids"], encoded["offset_mapping"]

    def decode(self, seen: Tensor, asked: Tensor, real: Tensor) -> Tensor:
        """The last states for each row of `asked` (rows, length, width), as if it alone came after the tokens `seen`.

        Those are read once for all rows, and need no gradient. `real` is false for padding.
        """
        with torch.no_grad():
            memory = self.decoder(inputs_embeds=seen[None].to(self.model.dtype), use_cache=True).cache
        memory.batch_repeat_interleave(len(asked))
        mask = torch.cat([real.new_ones(len(asked), len(seen)), real], 1).long()
        places = mask.cumsum(1)[:, len(seen) :] - 1
        embedded = asked.to(self.model.dtype)
        return self.decoder(inputs_embeds=embedded, attention_mask=mask, position_ids=places, cache=memory)[0]


class SmolVlm(Backbone):
    multiple_px = 64

    @staticmethod
    def miniature() -> Any:
        tower = _TINY | {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 128, "patch_size": 16}
        text = _TINY_TEXT | {"model_type": "llama", "vocab_size": 256, "pad_token_id": 0}
        return transformers.Idefics3Config(vision_config=tower, text_config=text, scale_factor=4, pad_token_id=0)

    @property
    def cell_channels(self) -> int:
        return self.model.config.vision_config.hidden_size

    def _encode(self, picture: Array) -> Features:
        tower, connector = self.model.vision_model, self.model.connector
        pixels = torch.from_numpy(picture / 127.5 - 1).permute(2, 0, 1)[None].to(self.model.device, self.model.dtype)
        cells = tower(pixels)[0][0].unflatten(0, (-1, picture.shape[1] // tower.patch_size))
        # The connector takes square pictures only, so each block that makes a token is given as one.
        side = connector.scale_factor
        blocks = cells.unfold(0, side, side).unfold(1, side, side).flatten(0, 1).flatten(2).transpose(1, 2)
        return Features(cells, connector(blocks.contiguous())[:, 0])


class QwenVl(Backbone):
    multiple_px = 28

    @staticmethod
    def miniature() -> Any:
        tower = _TINY | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "fullatt_block_indexes": [1]}
        rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [2, 3, 3]}
        text = _TINY_TEXT | {"vocab_size": 256, "bos_token_id": 0, "eos_token_id": 0, "rope_parameters": rope}
        return transformers.Qwen2_5_VLConfig(vision_config=tower, text_config=text)

    @property
    def cell_channels(self) -> int:
        return self.width

    def _encode(self, picture: Array) -> Features:
        given = transformers.Qwen2VLImageProcessor()(images=picture, do_resize=False, return_tensors="pt")
        tokens = self.model.get_image_features(**given.to(self.model.device)).pooler_output[0]
        return Features(tokens.unflatten(0, (-1, picture.shape[1] // self.multiple_px)), tokens)


_KINDS: dict[str, type[Backbone]] = {"idefics3": SmolVlm, "qwen2_5_vl": QwenVl}


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "simgen", "features")


@lru_cache(maxsize=1)
def load_backbone(name: str, pretrained: bool, device: str, precision: str) -> Backbone:
    """Without `pretrained`, a miniature with random weights that are the same each time, and letters for tokens."""
    dtype = torch.bfloat16 if choose_precision(precision, device) == "bf16" else torch.float32
    if not pretrained:
        kind = QwenVl if "qwen" in name.lower() else SmolVlm
        model, rng = transformers.AutoModel.from_config(kind.miniature()), np.random.default_rng(0)
        for weights in model.parameters():
            if weights.ndim > 1:  # the others are norms and biases, which start the same anyway
                weights.data = torch.from_numpy(rng.normal(0, weights[0].numel() ** -0.5, weights.shape)).bfloat16()
            weights.data = weights.data.to(dtype)
        return kind(model.to(device), None)
    transformers.logging.disable_progress_bar()
    try:
        family = transformers.AutoConfig.from_pretrained(name).model_type
        if family not in _KINDS:
            raise InputError(f"--set backbone={name}: this is a {family} model; give a SmolVLM or a Qwen2.5-VL")
        model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype).model
        return _KINDS[family](model.to(device), transformers.AutoTokenizer.from_pretrained(name))
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        if name.startswith((".", "/")) or Path(name).exists():
            problem = f"no model loads from there ({reason})" if Path(name).is_dir() else "no such folder"
            raise InputError(f"--set backbone={name}: {problem}") from None
        raise RunError(f"{name} did not download ({reason}); give its folder with --set backbone=DIR") from None
