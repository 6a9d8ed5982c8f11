import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.corpus.cleaning.markup import clean
from tasks.corpus.cleaning.repeats import without_repeats

from ..speeches import speeches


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
