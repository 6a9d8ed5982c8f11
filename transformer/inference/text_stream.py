"""Turn tokens into text as they arrive, and know when there is enough."""

import re

from ..config import Sampling
from ..tokens.tokenizer import Detokenizer, Tokenizer

ABBREVIATIONS = "Mr Mrs Ms Messrs Dr St Gen Gov Sen Rep Col Capt Lt Sgt Hon Prof Rev Jr Sr Mt vs".split()  # noqa: SIM905
NOT_AFTER_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in [*ABBREVIATIONS, "[A-HJ-Z]", r"\.[A-Za-z]"])
# A sentence has ended only once a space follows: "3." may go on as "3.5".
SENTENCE_END = re.compile(rf"""(?:{NOT_AFTER_ABBREVIATION}\.|[!?])["'”’)\]]*(?=\s)|[。！？][」』]?""")


class TextStream:
    """The text of one continuation."""

    def __init__(self, tokenizer: Tokenizer, prompt: str, config: Sampling) -> None:
        # A terminal hands over bytes that are not text as lone surrogates, which have no UTF-8.
        self.text = prompt.encode(errors="replace").decode()
        # A word's token brings its own space, so a model has hardly ever seen one at the end.
        encoded = self.text if tokenizer.is_by_character else self.text.removesuffix(" ")
        self._space_is_written = encoded != self.text
        (self.prompt_tokens,) = tokenizer.encode([encoded])

        self.tokens_left = config.token_limit(tokenizer.is_by_character)
        self.sentences_left = config.sentences
        self.finished = config.max_tokens == 0
        self._boundary, self._detokenizer = tokenizer.boundary, Detokenizer(tokenizer, self.prompt_tokens)
        self._sentence_start = len(self.text)

    def add(self, token: int) -> str:
        """The text that this token adds."""
        self.tokens_left -= 1
        self.finished = token == self._boundary or self.tokens_left == 0
        piece = self._detokenizer.add(token, is_last=self.finished).replace("\ufffd", "")
        if piece and self._space_is_written:
            piece, self._space_is_written = piece.removeprefix(" "), False

        shown = len(self.text)
        self.text += piece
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
