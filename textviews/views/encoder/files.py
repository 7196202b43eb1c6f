"""Find an encoder's files, on the hub or in a folder, and read what they say about using it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from textviews._utils.storable import storable
from textviews.errors import InputError
from textviews.views.encoder.hub import download_model
from textviews.views.encoder.pooling import pooling_of

EXTRA_MODULES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
CONFIG, TOKENIZER, CARD = "config.json", "tokenizer.json", "README.md"
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
LENGTHS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
    CONFIG: "max_position_embeddings",
}
BERT_WEIGHTS = "model.safetensors"
EXPORTS = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
USUAL_LENGTH = 512
E5_PREFIX = "query: "


@storable("encoder_checkpoint", "source", "revision", "checksum", "pooling", "prefix", "max_tokens")
@dataclass(frozen=True)
class Checkpoint:
    """Everything that decides a text's vector, short of the weights themselves."""

    source: str  # a hub name, or a folder's absolute path
    revision: str | None  # the hub's commit; None for a folder
    checksum: str  # of the network, its configuration and the tokenizer
    pooling: str  # several modes are joined by "+"
    prefix: str
    max_tokens: int

    @classmethod
    def find(
        cls, model: str, revision: str | None, prefix: str | None, max_tokens: int | None
    ) -> Self:
        """Pin the model as it is now. Its files decide the options that are None."""
        folder, network = locate(model, revision)
        is_local = Path(model).expanduser().is_dir()
        lengths = [read_settings(folder / name).get(key) for name, key in LENGTHS.items()]
        longest = min((n for n in lengths if n and n < 1e6), default=USUAL_LENGTH)  # 1e30 is "any"
        return cls(
            str(folder) if is_local else model,
            None if is_local else folder.name,
            checksum(folder, network),
            pooling_of(read_settings(folder / POOLING)),
            _prefix(folder) if prefix is None else prefix,
            min(max_tokens or longest, longest),
        )

    def files(self) -> tuple[Path, Path]:
        """Return the folder and the network's file, unless they have changed."""
        folder, network = locate(self.source, self.revision)
        if checksum(folder, network) != self.checksum:
            raise InputError(
                f"The files of the encoder {self.source} are not those that this model was "
                "fitted with: restore them, or fit again."
            )
        return folder, network


def locate(model: str, revision: str | None) -> tuple[Path, Path]:
    """Return the model's folder and its network's file, downloading no other network."""
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError(
            'The encoder view needs more packages: run pip install ".[encoder]" in a clone '
            "of textviews, on Python 3.13 or 3.14, the newest for which PyPI has onnxruntime."
        )
    folder = download_model(model, revision, [TOKENIZER, CARD, POOLING, PROMPTS, *LENGTHS])
    for name in (BERT_WEIGHTS, *EXPORTS) if _is_plain_bert(folder) else EXPORTS:
        if not (folder / name).is_file():
            # A large export keeps its weights beside it, under a longer name.
            folder = download_model(model, folder.name, [TOKENIZER, f"{name}*"])
        if (folder / name).is_file() and (folder / TOKENIZER).is_file():
            return folder, folder / name
    raise InputError(
        f"The encoder {model} needs {TOKENIZER} and either {EXPORTS[0]} or a BERT's {CONFIG} and "
        f"{BERT_WEIGHTS}: choose another model, or export this one to ONNX."
    )


def checksum(folder: Path, network: Path) -> str:
    total = sha256()
    for path in (*sorted(network.parent.glob(f"{network.name}*")), folder / TOKENIZER):
        with path.open("rb") as file:
            total.update(file_digest(file, "sha256").digest())
    total.update(json.dumps(read_settings(folder / CONFIG), sort_keys=True).encode())
    return total.hexdigest()


def read_settings(path: Path) -> dict[str, Any]:
    """Return a JSON file's settings, or none if the model does without that file."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}): fetch the encoder again.") from error


def _is_plain_bert(folder: Path) -> bool:
    config = read_settings(folder / CONFIG)
    kind = config.get("model_type"), config.get("hidden_act")
    positions = config.get("position_embedding_type", "absolute")
    return kind == ("bert", "gelu") and positions == "absolute"


def _prefix(folder: Path) -> str:
    settings = read_settings(folder / PROMPTS)
    prompts = settings.get("prompts") or {}
    for name in ("classification", "Classification", settings.get("default_prompt_name")):
        if name in prompts:
            return prompts[name]
    # The E5 family asks for its prefix only in its model card.
    card = (folder / CARD).read_bytes() if (folder / CARD).is_file() else b""
    return E5_PREFIX if f'"{E5_PREFIX}"'.encode() in card else ""
