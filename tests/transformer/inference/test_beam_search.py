import itertools

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from transformer.config import Decoding
from transformer.inference.beam_search import beam_search
from transformer.network.encoder_decoder import teacher_forced
from transformer.tokens.pair_tokenizer import END, PAD, SPECIAL, START, UNKNOWN

from ..conftest import DESIGNS, random_translator

SOURCE = torch.tensor([[5, 9, 7, END]])


@torch.no_grad()
def every_translation(network, vocabulary, limit, length_penalty):
    """Each one scored by itself, with no cache."""
    scored = []
    for length in range(1, limit):
        words = itertools.product(range(len(SPECIAL), vocabulary), repeat=length)
        targets = torch.tensor([[*each, END] for each in words])
        losses = network.losses(*teacher_forced(SOURCE.expand(len(targets), -1), targets)).view_as(targets)
        scored += zip((-losses.sum(dim=1) / (length + 1) ** length_penalty).tolist(), targets.tolist(), strict=True)
    return sorted(scored, reverse=True)


def search_widely(network, limit, length_penalty, keep):
    """The best translations, and how many steps the search took. The beam has room for every hypothesis."""
    steps, config = [], Decoding(beam=1000, length_penalty=length_penalty)
    with network.decoder.embedding.register_forward_hook(lambda *_: steps.append(1)):
        (found,) = beam_search(network, SOURCE, torch.tensor([limit]), config, keep)
    return found, len(steps)


@pytest.mark.parametrize("length_penalty", [0, 1, 2])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_wide_beam_equals_exhaustive_search(design, length_penalty):
    network = random_translator(vocabulary=7, **DESIGNS[design])
    found, _ = search_widely(network, 5, length_penalty, keep=5)
    expected = every_translation(network, 7, 5, length_penalty)[:5]
    assert [each.tokens for each in found] == [tokens for _, tokens in expected]
    assert [each.score for each in found] == pytest.approx([score for score, _ in expected], abs=1e-4)


@pytest.mark.parametrize("length_penalty", [0, 0.5, 1])
def test_a_search_that_stops_early_misses_nothing_within_five_more_tokens(length_penalty):
    """The limit is twice the look-ahead, so the rule for stopping decides what is found."""
    stopped_early = 0
    for seed in range(25):
        network = random_translator(vocabulary=6, seed=seed)
        network.decoder.head.output.weight.data *= 2  # sharper choices, so that a long translation can be the best
        found, steps = search_widely(network, 10, length_penalty, keep=2)
        reach = 10 if length_penalty == 0 else min(10, steps + 5)  # without a penalty, no longer one can win
        assert [each.tokens for each in found] == [
            tokens for _, tokens in every_translation(network, 6, reach, length_penalty)[:2]
        ]
        stopped_early += steps < 10
    assert stopped_early


def test_the_search_goes_on_past_the_first_to_end():
    longer_won = 0
    for seed in range(10):
        network = random_translator(vocabulary=6, seed=seed)
        ((best,),) = beam_search(network, SOURCE, torch.tensor([5]), Decoding(beam=50))
        assert best.tokens == every_translation(network, 6, 5, 1)[0][1]
        longer_won += len(best.tokens) > 2  # with this beam, one of two tokens always ends first
    assert longer_won


def test_the_search_stops_soon_after_the_best_has_ended(translator):
    network, steps = translator.network, []
    source = torch.tensor(translator.tokenizer.encode_sources(["The red cat sees the black dog."]))
    with network.decoder.embedding.register_forward_hook(lambda *_: steps.append(1)):
        ((best,),) = beam_search(network, source, torch.tensor([32]), Decoding())
    assert len(best.tokens) <= len(steps) <= len(best.tokens) + 4


@torch.no_grad()
def test_a_beam_of_one_is_greedy():
    network, written = random_translator(), [START]
    while written[-1] != END:
        logits = network.decoder.head.logits(network(SOURCE, torch.tensor([written])))[0, -1]
        logits[[PAD, START, UNKNOWN, *[END] * (len(written) == 1)]] = -torch.inf
        written.append(END if len(written) == 10 else int(logits.argmax()))
    assert beam_search(network, SOURCE, torch.tensor([10]), Decoding(beam=1))[0][0].tokens == written[1:]


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_batch_never_changes_a_translation(design, beam):
    network = random_translator(**DESIGNS[design])
    sources = [torch.randint(4, 20, (length,)) for length in (1, 9, 3, 14, 2, 6, 6)]

    def search(rows):
        limits = torch.tensor([2 + len(row) for row in rows])
        found = beam_search(network, pad_sequence(rows, batch_first=True), limits, Decoding(beam=beam), keep=2)
        return [[each.tokens for each in options] for options in found]

    assert search(sources) == [search([source])[0] for source in sources]


@torch.no_grad()
def test_a_network_that_wants_to_say_nothing_still_says_something():
    network = random_translator(blocks="classic", bigrams=0)
    network.decoder.head.norm.bias.fill_(5)
    network.decoder.head.output.weight[END] = 1
    assert len(beam_search(network, SOURCE, torch.tensor([9]), Decoding())[0][0].tokens) == 2
