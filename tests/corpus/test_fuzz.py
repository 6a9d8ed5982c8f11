"""Whatever is done to a file, it gives records or a refusal that a user can read."""

import random

import pytest

from tasks.corpus.conversion import build_corpus
from tasks.corpus.splits import SplitConfig
from transformer.errors import UserError

from ..files import write
from . import test_forms, test_pairs, test_parallel, test_prose

ROUNDS = 12
SPLINTERS = [
    *b"\0 \xff \xc3 \" ' , ; < > & &#0; &#xD800; { } [ ] \\".split(),
    *b"\\ud800 null [[]] {} --> <seg> </seg> <doc> <!-- 99:99:99,999".split(),
    *(b"\n", b"\r", b"\t", b"\n\n", b"<|endoftext|>", b"9" * 5000),
]
DOCUMENTS = test_forms.TEXT_FORMS | test_prose.ONE_DOCUMENT | test_prose.SUBTITLES | test_prose.TWO_DOCUMENTS
PAIRS = test_pairs.FORMS | test_parallel.FORMS


def mutated(content, chance):
    if isinstance(content, dict):
        name = chance.choice(sorted(content))
        return content | {name: mutated(content[name], chance)}
    data = content.encode() if isinstance(content, str) else content
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 1, 5, 40, len(data)])
        data = data[:start] + chance.choice([b"", data[start:end] * 2, *chance.sample(SPLINTERS, 3)]) + data[end:]
    return data


def documents_in(path):
    return [(each.text,) for each in build_corpus([path], SplitConfig()).documents]


@pytest.mark.parametrize(
    ("read", "forms"), [(documents_in, DOCUMENTS), (test_pairs.read, PAIRS)], ids=["documents", "pairs"]
)
def test_a_spoilt_file_gives_records_or_a_refusal(tmp_path, read, forms):
    chance, refusals = random.Random(0), []
    for name in list(forms) * ROUNDS:
        try:
            records = read(write(tmp_path / name, mutated(forms[name], chance)))
        except UserError as error:
            refusals.append(str(error))
        else:
            assert records
            assert all(text.strip() and text.encode() for record in records for text in record)
    assert 0 < len(refusals) < ROUNDS * len(forms)
    assert [each for each in refusals if "\n" in each or len(each) > 1000] == []
