"""The sample of a test split that a costly model is scored on."""

from tasks.objectives.excerpts import Excerpt, characters_in, sample_of

DOCUMENTS = [Excerpt(" ".join(f"{id}{n}" for n in range(4000)), id=id) for id in "abcdefghijkl"]


def test_a_sample_takes_from_every_document_before_it_takes_twice_from_any():
    sample = sample_of(DOCUMENTS, 30_000)
    assert 30_000 <= characters_in(sample) < 32_100
    assert [each.id for each in sample[:12]] == list("abcdefghijkl")
    assert len({each.text for each in sample}) == len(sample)
    assert sum(each.text.startswith(f"{each.id}0 ") for each in sample) < 5


def test_a_document_keeps_its_passage_as_the_corpus_grows_and_a_tiny_budget_still_gets_eight():
    assert sample_of(DOCUMENTS[1:], 1)[:7] == sample_of(DOCUMENTS, 1)[1:]
