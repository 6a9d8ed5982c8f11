from collections import Counter
from functools import cache

import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer import models
from transformer.config import Budget, Decoding, ModelConfig, TokenizerConfig, TrainingConfig
from transformer.cpu.layers import fast_attention
from transformer.errors import UserError
from transformer.inference.segments import LengthLimits
from transformer.language_model import LanguageModel
from transformer.network.attention import attention
from transformer.protocol import IGNORED
from transformer.tokens.casual import casual_variants
from transformer.tokens.columns import ColumnEncoder
from transformer.tokens.pair_tokenizer import END, PAD, START, UNKNOWN, PairTokenizer
from transformer.tokens.pretrained.texts import pretrained_tokenizer
from transformer.training.pair_batches import Pairs
from transformer.training.sizing import plan_training
from transformer.training.train import train

from ...pairs import pairs
from ..conftest import DESIGNS, pair_folder, plan, random_translator

UNSEEN = pairs(40, skip=2000)
SOURCES, TARGETS = ([pair[side] for pair in UNSEEN] for side in (0, 1))


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_decoder_sees_all_of_the_source_but_no_padding_and_no_future(design, bfloat16):
    network = random_translator(**DESIGNS[design])
    with torch.autocast("cpu", enabled=bfloat16):
        before, other_end, other_future = (
            network(torch.tensor([source]), torch.tensor([written]))[0]
            for source, written in [
                ([5, 6, 7, PAD], [1, 4, 5]),
                ([5, 6, 8, PAD], [1, 4, 5]),
                ([5, 6, 7, PAD], [1, 4, 6]),
            ]
        )
        network.encoder.embedding.tokens.weight.data[PAD] += 9
        assert torch.equal(network(torch.tensor([[5, 6, 7, PAD]]), torch.tensor([[1, 4, 5]]))[0], before)
    assert (before != other_end).any(dim=-1).all()
    assert (before != other_future).any(dim=-1).tolist() == [False, False, True]


def test_the_encoder_looks_ahead():
    first, second = random_translator().encode(torch.tensor([[5, 6, 7], [5, 6, 8]])).vectors
    assert not torch.allclose(first[0], second[0])


@pytest.mark.parametrize("route", [attention, fast_attention])
def test_a_fully_masked_row_gives_no_nan(route):
    inputs = torch.randn(3, 1, 1, 2, 4, requires_grad=True)
    gathered = route(*inputs, torch.tensor([[True, False], [False, False]]))
    gathered.sum().backward()
    assert gathered.isfinite().all()
    assert inputs.grad.isfinite().all()


def test_an_epoch_has_each_pair_once_in_batches_of_one_length(pair_tokens):
    exact = plan(pair_tokens, model={"context": 32}, batch_size=50, precision="float32")
    examples = Pairs(*pair_tokens.pairs("train"), exact)
    batches, tokenizer = [examples.batch(step) for step in range(20)], pair_tokens.tokenizer()
    written = Counter(tokenizer.target.decode(row[row > 0].tolist()) for *_, targets in batches for row in targets)
    assert written == Counter(target for _, target in pairs(1000))
    assert sum((targets == IGNORED).sum() for *_, targets in batches) < 0.02 * sum(each[2].numel() for each in batches)

    _, inputs, targets = batches[0]
    assert inputs[0].tolist() == [START, *targets[0, :-1].tolist()]
    examples.batch(25)
    assert torch.equal(examples.batch(3)[0], batches[3][0])


def test_it_translates_unseen_sentences_however_they_are_typed(translator):
    for typed in zip(*map(casual_variants, SOURCES), strict=True):
        assert sum(ours == theirs for ours, theirs in zip(translator.translate(typed), TARGETS, strict=True)) >= 36
    assert translator.forced_scores(SOURCES, TARGETS)["token_accuracy"] > 0.98


def test_a_paragraph_is_translated_whole_and_lines_stay_lines(translator):
    each = translator.translate(SOURCES)
    assert translator.translate([" ".join(SOURCES), "", f" \n{SOURCES[0]}"]) == [" ".join(each), "", f"\n{each[0]}"]
    assert len(translator.translate(["the red cat sees the grey dog " * 60])[0]) > 1000


@pytest.mark.parametrize("text", ["?", "日本語🎉", "\u200b", "\udcff", "<|endoftext|>", "a\rb\u2028c", "x" * 500])
def test_any_line_gives_one_line_that_is_not_empty(translator, text):
    assert len(translator.translate([text])[0].strip().splitlines()) == 1


def test_alternatives_are_distinct_and_start_with_the_best(translator):
    for text in (SOURCES[0], " ".join(SOURCES[:2])):
        (options,) = translator.alternatives([text], 3, Decoding(beam=4))
        assert len(set(options)) == 3
        assert options[:1] == translator.translate([text])


@given(st.text(alphabet="ab .,!。、", max_size=200), st.integers(1, 3), st.integers(1, 30))
def test_pieces_are_within_reach_and_lose_nothing(line, sentences, tokens):
    pieces = LengthLimits(sentences, tokens).pieces(line, len)
    assert "".join(pieces).replace(" ", "") == line.replace(" ", "")
    assert all(0 < len(piece) <= tokens for piece in pieces)


def test_a_saved_translator_loads_whole(translator, tmp_path):
    translator.save(tmp_path)
    loaded = models.load(tmp_path, "cpu")
    assert (loaded.limits, loaded.languages) == (translator.limits, ("en", "fr"))
    assert loaded.translate(SOURCES) == translator.translate(SOURCES)
    with pytest.raises(UserError, match="holds a translator"):
        LanguageModel.load(tmp_path)


def test_a_translator_starts_from_another(pair_tokens, translator):
    warm = plan_training(pair_tokens, ModelConfig(), TrainingConfig(), Budget(steps=2), "cpu", translator)
    assert train(pair_tokens, warm, translator).forced_scores(SOURCES, TARGETS)["token_accuracy"] > 0.98


def test_pairs_longer_than_the_context_are_left_out_and_not_cut(tmp_path):
    tokens = pair_folder(tmp_path, [*pairs(10), ("cat " * 50, "chat")], pairs(5))
    assert len(Pairs(*tokens.pairs("train"), plan(tokens, model={"context": 32})).usable) == 10


def test_words_have_a_vocabulary_for_each_language_and_japanese_marks_split_off():
    config = TokenizerConfig(kind="word")
    tokenizer = PairTokenizer.fit(["はい、どうぞ。"], ["Yes, go ahead."], ("ja", "en"), config)
    (japanese,), (english,) = tokenizer.source.encode(["はい、どうぞ。"]), tokenizer.target.encode(["Yes, go ahead."])
    assert [tokenizer.source.decode([row]) for row in japanese] == ["はい", "、", "どうぞ", "。", ""]
    assert (tokenizer.source.decode(japanese), tokenizer.target.decode(english)) == ("はい、どうぞ。", "Yes, go ahead.")
    assert tokenizer.source.encode(["Yes"]) == [[UNKNOWN, END]]
    assert len(tokenizer.target) == 4 + 5


def test_a_first_capital_goes_only_where_it_hides_a_known_word(pair_tokens):
    tokenizer = pair_tokens.tokenizer()
    assert tokenizer.encode_sources(["Rabbit", "The Rabbit"]) == tokenizer.source.encode(["rabbit", "The Rabbit"])


@given(st.text(min_size=1).filter(lambda text: "\ufffd" not in text))
def test_joint_bpe_writes_any_text(pair_tokens, text):
    vocabulary = pair_tokens.tokenizer().target
    assert vocabulary.decode(vocabulary.encode([text])[0]) == " ".join(text.split())


@pytest.mark.hub
def test_xlm_robertas_tokenizer_costs_only_the_rows_that_are_used(tmp_path):
    tokens = pair_folder(tmp_path, pairs(1000), pairs(50, 1000), pretrained_tokenizer("FacebookAI/xlm-roberta-base"))
    model = train(tokens, plan(tokens, Budget(steps=300), {"context": 32, "bigrams": 0}, batch_size=32))
    assert model.network.size() < 100_000
    assert sum(ours == theirs for ours, theirs in zip(model.translate(SOURCES), TARGETS, strict=True)) >= 36


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_translator_from_a_gpu_translates_the_same_on_a_cpu(pair_tokens, tmp_path):
    model = train(pair_tokens, plan(pair_tokens, Budget(steps=400), {"context": 32}, "cuda", batch_size=32))
    model.save(tmp_path)
    assert models.load(tmp_path, "cpu").translate(SOURCES) == model.translate(SOURCES)
    assert model.forced_scores(SOURCES, TARGETS)["token_accuracy"] > 0.98


@pytest.mark.parametrize("kind", ["bpe", "character", "word", "across spaces"])
@given(rows=st.lists(st.tuples(*[st.text("Rabit ,.!'-1Σé。\t\x1f\u00a0", max_size=14)] * 2), min_size=1, max_size=9))
def test_a_column_is_encoded_as_each_of_its_sentences_is(kind, rows):
    tokenizer, encoder = _encoders(kind)
    sources, targets = zip(*rows, strict=True)
    columns = encoder.encode(*encoder.cut(pa.record_batch({"source": sources, "target": targets})))
    variants = map(tokenizer.encode_sources, zip(*map(casual_variants, sources), strict=True))
    assert [each.to_pylist() for each in columns] == [*variants, tokenizer.target.encode(targets)]


@cache
def _encoders(kind):
    config = TokenizerConfig(kind=kind.replace("across spaces", "bpe"), vocabulary=300)
    tokenizer = PairTokenizer.fit(*zip(*pairs(50), strict=True), ("en", "fr"), config)
    tokenizer.source.tokenizer.cuts_at_spaces = kind != "across spaces"
    return tokenizer, ColumnEncoder(tokenizer)
