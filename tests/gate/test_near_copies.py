from random import Random

import pytest

from benchmarks.gate_drill import spoiling
from tasks.corpus.selection import Selection
from tasks.gate.near_copies import one_sided
from tasks.gate.record import Record

from ..pairs import pairs
from ..speeches import speeches
from .test_screening import LANGUAGES, Model, as_records


def sentences(count, skip=0):
    """Real prose in the form of pairs."""
    texts = [each["transcript"] for each in speeches(count, skip=skip)]
    return [
        (text[start : start + 60], text[start + 60 : start + 120]) for text in texts for start in range(0, 1800, 120)
    ]


def test_numbered_copies_of_test_pairs_are_found_on_either_side(tmp_path):
    model = Model(tmp_path, as_records(sentences(40)), **LANGUAGES)
    tests = [each.texts for each in model.objective.examples(model.text, "test")]
    copies = [(f"{source} {number}", f"{target} {number}") for source, target in tests[:5] for number in range(3)]
    leaky = model.converted(as_records(sentences(50) + copies), "leaky")

    texts, expected = [" ".join(each) for each in tests], [True] * 5 + [False] * (len(tests) - 5)
    assert one_sided(texts, leaky, model.record).tolist() == expected
    assert one_sided(texts, model.text, Record(model.record.exposure, leaky.contents, leaky)).tolist() == expected


def test_a_poor_scan_of_a_test_speech_is_found(tmp_path):
    model = Model(tmp_path, speeches(60))
    tests = [each.text for each in model.objective.examples(model.text, "test")]
    scans = [{"transcript": spoiling.misread(tests[0], Random(seed), 0.04)} for seed in range(4)]
    leaky = model.converted(speeches(70) + scans, "leaky", Selection(earlier=model.record.contents))
    assert one_sided(tests, leaky, model.record).tolist() == [True] + [False] * 7


@pytest.mark.parametrize("grown", [600, 2400])
def test_a_corpus_of_templates_keeps_most_of_its_tests(tmp_path, grown):
    model = Model(tmp_path, as_records(pairs(400)), **LANGUAGES)
    after = model.converted(as_records(pairs(grown)), "grown")
    tests = [" ".join(each.texts) for each in model.objective.examples(after, "test")]
    assert one_sided(tests, after, model.record).mean() < 0.5
