"""The words that mattered."""

from dataclasses import dataclass

import numpy as np
import pytest

from pukeko.explain import explanation
from pukeko.explain.shapley.words import MAX_CHARACTERS_READ
from pukeko.models import Model
from pukeko.table import Column, Schema
from pukeko.table.samples import business_table
from pukeko.table.texts import Texts, texts_of, with_texts
from tests.data import fit

FILLER = " ".join(f"w{number}" for number in range(60))


@dataclass(frozen=True, eq=False)
class Counter(Model):
    """Either of two words adds 4, and a third takes 1 away."""

    def predict(self, x):
        texts, codes = texts_of(x, 0)
        found = [set(texts.strings[code].lower().split()) if code >= 0 else set() for code in codes]
        return np.array([[4.0 * bool(own & {"angry", "cross"}) - ("but" in own)] for own in found])

    def size(self):
        return {}

    structure = text = importance = None


def words_of(model, text, *others):
    row = with_texts(np.array([0.0, *others]), {0: Texts([text])})
    why = explanation(model, row, model.schema.outputs - 1, False)
    (finding,) = (own for own in why["contributions"] if own["feature"] == "note")
    assert finding["value"] == text
    return {own["word"]: own["effect"] for own in finding["words"]}, why["text"]


@pytest.mark.parametrize("padding", ["", FILLER], ids=["short", "long"])
def test_two_words_that_each_settle_the_matter_share_it(padding):
    model = Counter(Schema((Column("note", "text"),), Column("y")))
    words, text = words_of(model, f"Angry but {padding} cross")
    assert words == pytest.approx({"angry": 2, "cross": 2, "but": -1})
    assert '" in note (+3)' in text and '"but"' not in text


def test_only_the_start_of_a_very_long_text_is_weighed():
    model = Counter(Schema((Column("note", "text"),), Column("y")))
    assert words_of(model, "angry " + "x " * MAX_CHARACTERS_READ + "but")[0].keys() == {"angry"}


@pytest.mark.parametrize("algorithm", ["c45", "logistic", "naive_bayes"])
def test_the_word_that_the_target_follows_comes_first(algorithm):
    model = fit(business_table(rows=400), algorithm)
    words, text = words_of(model, "Thanks, the parcel: REFUND again", 1, 1.68e9, 1.68e9)
    assert next(iter(words)) == "refund" and words["refund"] > 0 and '"refund"' in text
