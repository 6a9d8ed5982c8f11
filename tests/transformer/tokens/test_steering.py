import pytest

from transformer.config import Budget, Sampling
from transformer.errors import UserError
from transformer.language_model import LanguageModel
from transformer.tokens.steering import Labels, Passage
from transformer.training.batches import Windows
from transformer.training.train import train

from ..conftest import plan, sentences, token_folder

LINCOLN, ROOSEVELT = ("Abraham Lincoln", 1861), ("Franklin D. Roosevelt", 1941)


def speech(who, seed):
    """Only Roosevelt says "freedom", and so seldom that most windows hold no clue but their labels."""
    text = sentences(100, seed)
    return Passage(text.replace("peace", "freedom") if who == ROOSEVELT else text, *who)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    splits = {
        split: [speech(who, seed) for seed in seeds for who in (LINCOLN, ROOSEVELT)]
        for split, seeds in (("train", range(6)), ("validation", [9]))
    }
    return token_folder(tmp_path_factory.mktemp("steering"), splits, kind="word")


@pytest.fixture(scope="module")
def model(labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("steered")
    train(labelled, plan(labelled, Budget(steps=300), {"steering": True}, batch_size=64)).save(folder)
    return LanguageModel.load(folder, "cpu")


def test_a_text_scores_best_under_its_true_speaker_and_still_scores_under_none(model):
    text = speech(ROOSEVELT, 20).text
    scores = model.score([Passage(text, *ROOSEVELT), Passage(text, "Nobody"), Passage(text, *LINCOLN)])
    assert scores.nats[0] < scores.nats[1] < scores.nats[2]
    assert scores.nats[1] < 1.2 * scores.nats[0]
    assert set(scores.bytes) == {len(text.encode())}


@pytest.mark.parametrize(
    ("steering", "word", "other"),
    [({"speaker": "abraham LINCOLN"}, "peace", "freedom"), ({"year": 1938}, "freedom", "peace")],
)
def test_a_speaker_or_a_year_steers_far_past_the_first_window(model, steering, word, other):
    texts = " ".join(text[200:] for text in model.generate([""] * 4, Sampling(max_tokens=300, seed=0, **steering)))
    assert texts.count(word) > 10 * (texts.count(other) + 1)


def test_every_window_is_labelled_and_some_labels_are_withheld(labelled, model):
    stream = labelled.stream("train")
    inputs, labels, _ = Windows(stream, model.labels, plan(labelled, batch_size=400)).batch(0)
    (freedom,) = model.tokenizer.encode(["freedom"])[0]
    speaker, period = model.labels.rows(*ROOSEVELT)
    assert {tuple(pair) for pair in labels[inputs == freedom].tolist()} == {
        (speaker, period),
        (speaker, 0),
        (0, period),
        (0, 0),
    }


@pytest.mark.parametrize(
    ("steering", "message"),
    [
        ({"speaker": "Rosevelt"}, "nearest: Franklin D. Roosevelt"),
        ({"speaker": "Abe Lincoln"}, "nearest: Abraham Lincoln"),
        ({"year": 2500}, "1860 to 1944"),
    ],
)
def test_what_the_model_does_not_know_is_refused(model, trained, steering, message):
    with pytest.raises(UserError, match=message):
        model.generate([""], Sampling(**steering))
    with pytest.raises(UserError, match="steering: true"):
        trained.generate([""], Sampling(**steering))


def test_new_labels_leave_the_old_rows_where_they_are():
    old = Labels().including([Passage("", *ROOSEVELT)])
    new = old.including([Passage("", *LINCOLN), Passage("", *ROOSEVELT), Passage("")])
    assert new.rows(*ROOSEVELT) == old.rows(*ROOSEVELT) == (1, 2)
    assert new.rows(*LINCOLN) == (3, 4)
