"""The operator's sentence model, run by ONNX Runtime. It needs the extra `embeddings`.

Only the model that PUKEKO_TEXT_MODEL names is ever loaded, whatever a stored model asks for.
"""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from pukeko.arrays import Singles
from pukeko.errors import Conflict, quoted
from pukeko.kernels import map_on_threads

VARIABLE = "PUKEKO_TEXT_MODEL"
MAX_TOKENS = 256
_FILES = ("tokenizer.json", "onnx/model.onnx")


def embedder_name() -> str:
    return os.environ.get(VARIABLE, "")


class Embedder:
    """checksum: of its files, since another model's vectors would mean something else."""

    def __init__(self, name: str) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        is_folder = Path(name).is_dir()
        paths = [
            Path(name, own) if is_folder else Path(hf_hub_download(name, own)) for own in _FILES
        ]
        tokenizer = Tokenizer.from_file(str(paths[0]))
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=MAX_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(paths[1], options)
        self._inputs = [own.name for own in self._session.get_inputs()]
        self.name = Path(name).name if is_folder else name
        self.checksum = "".join(map(_digest, paths))
        self.width = len(self._vector(""))

    def vectors(self, strings: Sequence[str]) -> Singles:
        """Return (strings + 1, width) unit vectors, and last a zero for a missing text."""
        vectors = np.zeros((len(strings) + 1, self.width), dtype=np.float32)
        # One at a time, so that no text's vector depends on the padding that others need.
        for line, vector in zip(
            vectors, map_on_threads(self._vector, strings, len(strings)), strict=False
        ):
            line[:] = vector
        return vectors

    def _vector(self, text: str) -> Singles:
        readable = text[: 20 * MAX_TOKENS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(readable).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        mean: Singles = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return mean / (np.linalg.norm(mean) or np.float32(1))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@cache
def load_embedder(name: str) -> Embedder:
    try:
        return Embedder(name)
    except Exception as error:  # Each of the three libraries has errors of its own.
        advice = f"Name a folder, or a Hugging Face model, that has {' and '.join(_FILES)}."
        if isinstance(error, ImportError):
            advice = "Install pukeko's extra `embeddings`."
        detail = f"{VARIABLE} names {quoted(name)}, which does not load ({error}). {advice}"
        raise Conflict("text_model_missing", detail) from error
