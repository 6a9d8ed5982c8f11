import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.corpus.cleaning.markup import clean
from tasks.corpus.cleaning.repeats import without_repeats
from tasks.corpus.conversion import build_corpus
from tasks.corpus.splits import SplitConfig

from ..speeches import speeches, write_json


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [
        ("One.&nbsp;\n\r\n\r\n Two.<br />\r\nThree.\n Four.\u2028Five.", "One.\n\nTwo.\n\nThree.\n\nFour.\n\nFive."),
        ('<P CLASS="p1"><span class=s1>un<em>ion</em></span></P><p>next', "union\n\nnext"),
        ("&ldquo;It&#39;s&rdquo; &#x2014; caf&eacute;&nbsp now", "“It's” — café now"),
        ('a<!-- note --><script>if (1 < 2) go()</script><img alt="1 > 0" src="x" />b', "ab"),
        ("<table><tr><td>1790</td><td>12</td></tr></table>", "1790 12"),
        ("&lt;b&gt; and &amp;amp;", "<b> and &amp;"),
    ],
)
def test_markup_goes_and_paragraphs_stay(transcript, expected):
    assert clean(transcript) == expected


@pytest.mark.parametrize(
    "text", ["AT&T", "if a<b and c>d", "x < y and y > z", "?a=1&copy=1", "<applause> R&D; &notit;"]
)
def test_text_that_resembles_markup_survives(text):
    assert clean(text) == text


WRITTEN = [
    "Collect them in a Vec<A>, a Set<B> or a Queue<P>.",
    "Put `<br>` where the line ends.",
    "Low tide,\n    and the boats\n  lean on their keels.\n\n\nGulls.",
    "Item      Cost\nRope      4\nLantern   12",
    "The wind has blown the gate from off its post,\nAnd all the geese have wandered down the lane;\n"
    "The miller swears he saw the parson's ghost,\nAnd will not walk that way at night again.",
    "The evening settles on the harbour wall,\nand one by one the boats come nodding in;\n"
    "the gulls have had their fill, and cease to call,\nand leave the quay to rust and rope and tin.",
    "backup: session opened by the nightly scheduler on host one\nrotate: starting on all of the compressed weekly "
    "archives\nbackup: session closed",
    'Each text ends with "<|endoftext|>" in that corpus.',
    "- flour, enough for two loaves and a small cake\n- butter, salted if there is none without\n"
    "- eggs, a dozen, from the farm by the crossing",
]
CODE = [
    'fn cell(text: &str) -> String {\n    format!("<td>{}&nbsp;</td>", text)\n}',
    'import React from "react";\n\nexport default () => (\n  <div>\n    <p>Hello</p>\n    <br/>\n  </div>\n);',
    "# Usage\n\n```html\n<p>\n  Hello\n</p>\n```",
    "rows = []\n"
    + "".join(f'rows.append("<li>" + name[{n % 30}] + " is a line that comes again</li>")\n' for n in range(90)),
]


@pytest.mark.parametrize("text", WRITTEN + CODE)
def test_a_record_that_is_not_markup_stays_as_written(tmp_path, text):
    path = write_json(tmp_path / "a.json", [{"text": text.replace("\n", "\r\n")}])
    assert build_corpus([path], SplitConfig()).documents[0].text == text


def test_preformatted_code_and_type_names_survive_in_markup():
    record = "<p>Use a Vec<A>:</p><pre><code>if a &lt; b:\n    go()\n</code></pre><p>Done.</p>"
    assert clean(record) == "Use a Vec<A>:\n\nif a < b:\n    go()\n\nDone."


PARAGRAPHS = [
    "The harbour board met on Tuesday to hear why the new crane, which had been promised for the spring, still lay in "
    "pieces on the quay. Mr Abbott said that it was self-evident that nobody had ordered the bolts.",
    "A member asked whether the old crane could be mended in the meantime, and was told that it had been sold to a "
    "dealer in Leith for less than the cost of taking it down. The meeting then rose.",
]


@pytest.mark.parametrize("width", [45, 60, 72, 80, 100])
@pytest.mark.parametrize(("form", "between"), [("{}", "\n\n"), ("<p>{}</p>", "\n")])
def test_wrapped_lines_are_joined(width, form, between):
    wrapped = between.join(form.format(textwrap.fill(each, width)) for each in PARAGRAPHS)
    assert clean(wrapped) == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize("missing", ["NA", " N/A\n", "NaN", "null", "#N/A"])
def test_a_missing_value_is_no_document(tmp_path, missing):
    corpus = build_corpus([write_json(tmp_path / "a.json", [{"text": "Words"}, {"text": missing}])], SplitConfig())
    assert [each.text for each in corpus.documents] == ["Words"]
    assert [str(drop) for drop in corpus.ledger.dropped] == ["no text: a.json, record 2"]


@given(st.text(st.characters(exclude_characters="<&")))
def test_text_without_markup_keeps_every_word(text):
    assert clean(text).split() == text.split()


@pytest.fixture
def speech():
    text = clean(speeches(1, length=6000)[0]["transcript"])
    return text[text.index(". ") + 2 : text.rindex(". ") + 1]


@pytest.mark.parametrize("joint", ["\n\n", " ", ""])
@pytest.mark.parametrize("copies", [2, 3])
def test_a_speech_pasted_in_again_is_said_once(speech, joint, copies):
    assert without_repeats(joint.join([speech] * copies)) == speech


def test_a_second_edition_goes_too_but_what_only_it_says_stays(speech):
    edition = speech.replace("\n\n", " ").replace("United States", "Unitcd States", 1).upper()
    ending = "Let us have faith that right makes might, and dare to do our duty as we understand it."
    assert without_repeats(f"{speech}\n\n{edition}\n\n{ending}") == f"{speech}\n\n{ending}"


def test_a_refrain_stays(speech):
    refrain = " We shall not rest until every family in this country has work, and a home, and hope."
    text = refrain.join(speech.split("\n\n")) + refrain * 2
    assert without_repeats(text) == text
