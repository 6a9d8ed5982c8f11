"""Model-written sentences, saved as people in several countries save them."""

import pytest

from tasks.corpus.readers import decoding
from tasks.corpus.readers.decoding import decode

from ..files import write
from .test_reading import read

TEXTS = {
    "French": "À l'aube, le pêcheur répare son filet près de la jetée.\nL'été dernier, il a gagné 30 €.\n",
    "Polish": "Wczoraj późnym wieczorem dziadek naprawił żelazną bramę.\nŚwieże bułki leżą już na stole.\n",
    "Russian": "Вечером рыбак чинит сеть на старой пристани.\nЗавтра обещали сильный ветер и дождь.\n",
    "Chinese": "傍晚的时候，渔夫在码头上修补他的渔网。\n听说明天会刮大风，还要下雨。\n",
    "Japanese": "夕方になると、漁師は港で網を直します。\n明日は風が強くて雨も降るそうです。\n",
    "Korean": "저녁이 되면 어부는 부두에서 그물을 고칩니다.\n내일은 바람이 세고 비도 온다고 합니다.\n",
}
LEGACY = [
    *(
        ("French", "cp1252"),
        ("Polish", "cp1250"),
        ("Polish", "iso8859-2"),
        ("Russian", "cp1251"),
        ("Russian", "koi8-r"),
    ),
    *(("Chinese", "gbk"), ("Japanese", "shift-jis"), ("Japanese", "euc-jp"), ("Korean", "euc-kr")),
    *(("Russian", "utf-16"), ("French", "utf-16-le"), ("Chinese", "utf-32")),
]


@pytest.mark.parametrize(("language", "encoding"), LEGACY)
def test_a_legacy_encoding_is_recognized_and_reported(language, encoding):
    notes = []
    assert decode("a", TEXTS[language].encode(encoding), note=notes.append) == TEXTS[language]
    assert len(notes) == 1


@pytest.mark.parametrize("language", TEXTS)
def test_a_stray_byte_spoils_nothing_around_it(tmp_path, language):
    data = TEXTS[language].encode()
    path = write(tmp_path / "a.txt", data[:-1] + b" caf\xe9\n" + data)
    assert read(path)[0][3] == f"{TEXTS[language][:-1]} café\n{TEXTS[language]}"


@pytest.mark.parametrize("text", ["café", "It’s a naïve plan.", "già", "Ångström paid £5.", "Müller and Señor Paz"])
def test_a_few_words_are_taken_for_windows_1252(text):
    assert decode("a", text.encode("cp1252")) == text


def test_the_first_accent_may_come_late_in_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 500)
    text = "Nothing here needs more than ASCII.\n" * 100 + TEXTS["French"]
    assert read(write(tmp_path / "a.txt", text.encode("cp1252")))[0][3] == text
