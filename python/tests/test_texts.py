"""The tests' texts, as an input of subjects and techniques."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import priolab

NAMES = ["login", "logout", "search"]
TEXTS = ['a = "x",\nb', "", "the longest text"]


class Longest(priolab.Technique):
    needs_texts = True

    def start(self, suite):
        self.lengths = [float(len(text)) for text in suite.texts]

    def rank(self, session):
        return self.lengths


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        np.array(TEXTS),
        pd.Series(TEXTS),
        dict(zip(NAMES[::-1], TEXTS[::-1], strict=True)),
        pd.Series(TEXTS[::-1], index=NAMES[::-1]),
        pl.DataFrame({"test": NAMES[::-1], "text": TEXTS[::-1]}),
    ],
)
def test_every_form_of_texts_reaches_a_technique(texts):
    subject = priolab.load(texts=texts, tests=NAMES)
    assert subject.texts == TEXTS
    assert priolab.order(subject, Longest) == ["search", "login", "logout"]


def test_built_in_technique_orders_by_texts_alone():
    assert priolab.order(priolab.load(texts=["aa", "aa", "zz"]), "string-distance") == [0, 2, 1]


def test_missing_and_invalid_texts_are_rejected():
    with pytest.raises(priolab.Error, match="texts"):
        priolab.order(priolab.load(tests=NAMES), Longest)
    with pytest.raises(priolab.Error, match="found NoneType"):
        priolab.load(texts=["a", None])


def test_texts_require_the_class_attribute():
    class Undeclared(Longest):
        needs_texts = False

    with pytest.raises(priolab.TechniqueError, match="needs_texts"):
        priolab.order(priolab.load(texts=TEXTS), Undeclared)
