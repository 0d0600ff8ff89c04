"""Text read through the operator's sentence model."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download

from pukeko.errors import Conflict
from pukeko.features.derived.embedder import VARIABLE, load_embedder
from pukeko.io.encoder import Encoder
from pukeko.models.archive import dump_model, load_model
from tests.data import fit
from tests.features.tables import table_from

NAME = "Xenova/all-MiniLM-L6-v2"
ANIMALS = ["dog", "cat", "horse", "rabbit", "sheep", "cow", "mouse", "goat", "tiger", "lion"]
TOOLS = [
    "hammer",
    "drill",
    "wrench",
    "pliers",
    "chisel",
    "screwdriver",
    "shovel",
    "clamp",
    "knife",
    "axe",
]
FRAMES = ["I saw a {} there today", "they have one more {} now", "the old {} is over here"]


@pytest.fixture(scope="module")
def model():
    try:
        load_embedder(NAME)
    except Conflict as error:
        assert not os.environ.get("CI"), error
        pytest.skip("the Hugging Face hub is out of reach")
    notes = [frame.format(word) for word in ANIMALS + TOOLS for frame in FRAMES]
    frame = pd.DataFrame({"note": notes, "kind": np.repeat(["animal", "tool"], 30)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(VARIABLE, NAME)
        return load_model(dump_model(fit(table_from(frame), "logistic")))


def chances_of_a_tool(model, *words):
    rows = [{"note": word and FRAMES[0].format(word)} for word in words]
    return model.predict(Encoder(model.schema.features).encode_records(rows).x)[:, 1]


def test_words_that_were_never_seen_are_known_by_their_meaning(model, monkeypatch):
    monkeypatch.setenv(VARIABLE, NAME)
    chances = chances_of_a_tool(model, "zebra", "puppy", None, "spanner", "mallet")
    assert chances[:2].max() + 0.2 < chances[3:].min()


def test_a_folder_of_the_same_files_will_do_and_no_other(model, monkeypatch, tmp_path):
    monkeypatch.setenv(VARIABLE, NAME)
    expected = chances_of_a_tool(model, "zebra")
    for folder, ending in ((tmp_path / "same", ""), (tmp_path / "other", "\n")):
        (folder / "onnx").mkdir(parents=True)
        (folder / "onnx/model.onnx").symlink_to(hf_hub_download(NAME, "onnx/model.onnx"))
        words = Path(hf_hub_download(NAME, "tokenizer.json")).read_bytes()
        (folder / "tokenizer.json").write_bytes(words + ending.encode())
    monkeypatch.setenv(VARIABLE, str(tmp_path / "same"))
    assert chances_of_a_tool(model, "zebra") == expected
    for name in ("", str(tmp_path / "other")):
        monkeypatch.setenv(VARIABLE, name)
        with pytest.raises(Conflict, match="all-MiniLM"):
            chances_of_a_tool(model, "zebra")


def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    with pytest.raises(Conflict, match=r"onnx/model\.onnx"):
        load_embedder(str(tmp_path))
