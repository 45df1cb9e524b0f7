"""A small sentence encoder, which the classifier uses where one has been put in the data folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keystone_graph.base.errors import KeystoneError

Matrix = NDArray[np.float32]

MODEL = "onnx/model_quantized.onnx"
BATCH = 64


class Encoder:
    def __init__(self, folder: Path) -> None:
        try:
            from onnxruntime import InferenceSession, SessionOptions
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            options = SessionOptions()
            options.intra_op_num_threads = 1  # questions are answered side by side
            self._session = InferenceSession(folder / MODEL, options)
        except Exception as error:  # both libraries raise plain Exceptions
            raise KeystoneError(
                f"The sentence encoder in {folder} cannot be loaded ({str(error)[:120]}). "
                "Set it up as docs/models.md says, or delete that folder."
            ) from None

    def encode(self, sentences: Sequence[str]) -> Matrix:
        """One unit vector for each sentence: the mean of its tokens'."""
        rows = []
        for at in range(0, len(sentences), BATCH):
            batch = [self._tokenizer.encode(one) for one in sentences[at : at + BATCH]]
            longest = max(sum(one.attention_mask) for one in batch)  # each is padded to 128
            ids = np.array([one.ids[:longest] for one in batch])
            mask = np.array([one.attention_mask[:longest] for one in batch])
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            rows.append((self._session.run(None, given)[0] * mask[:, :, None]).sum(axis=1))
        vectors = np.concatenate(rows)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
