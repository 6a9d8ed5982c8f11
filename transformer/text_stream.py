"""Turn tokens into text as they arrive, and know when there is enough."""

import re

from .config import Sampling
from .tokenizer import Tokenizer

ABBREVIATIONS = "Mr Mrs Ms Messrs Dr St Gen Gov Sen Rep Col Capt Lt Sgt Hon Prof Rev Jr Sr Mt vs".split()  # noqa: SIM905
NOT_AFTER_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in [*ABBREVIATIONS, "[A-HJ-Z]", r"\.[A-Za-z]"])
# A sentence has ended only once a space follows: "3." may go on as "3.5".
SENTENCE_END = re.compile(rf"""(?:{NOT_AFTER_ABBREVIATION}\.|[!?])["'”’)\]]*(?=\s)|[。！？][」』]?""")


class TextStream:
    """The text of one continuation."""

    def __init__(self, tokenizer: Tokenizer, prompt: str, config: Sampling) -> None:
        self.tokenizer, self.text = tokenizer, prompt
        self.tokens_left, self.sentences_left = config.max_tokens, config.sentences or -1
        self.finished = config.max_tokens == 0
        self._pending: list[int] = []
        self._sentence_start = len(prompt)

    def add(self, token: int) -> str:
        """The whole characters that this token completes."""
        self.tokens_left -= 1
        self.finished = token == self.tokenizer.boundary or self.tokens_left == 0
        self._pending.append(token)
        piece = self.tokenizer.decode(self._pending)
        if piece.endswith("\ufffd") and not self.finished:
            return ""  # part of a character: its other bytes are in the tokens to come
        self._pending = []

        shown = len(self.text)
        self.text += piece.replace("\ufffd", "")
        if self.sentences_left > 0:
            self._count_sentences()
        return self.text[shown:]

    def _count_sentences(self) -> None:
        for end in SENTENCE_END.finditer(self.text, self._sentence_start):
            self._sentence_start = end.end()
            self.sentences_left -= 1
            if self.sentences_left == 0:
                self.text, self.finished = self.text[: end.end()], True
                return
