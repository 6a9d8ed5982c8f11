"""`hustings generate` and `translate` in a real pseudo-terminal."""

import os
from contextlib import contextmanager

import pytest

from tasks.tracking.models.loading import load_model

from ..conftest import here

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals of this kind")

UP = "\x1b[A"


@contextmanager
def terminal(shell, *arguments, command="generate"):
    variables = {"HUSTINGS_HOME": str(shell.workspace), "TERM": "xterm", "LC_ALL": "C.UTF-8"}
    program = str(shell.programs / "hustings")
    with pexpect.spawn(program, [command, *arguments], env=variables, encoding="utf-8", timeout=120) as child:
        yield child
        child.sendeof()
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0


def answer(child, typed):
    child.sendline(typed)
    child.expect("\n> ")
    return child.before.partition("\n")[2]


@pytest.mark.slow
def test_it_offers_the_models_and_remembers_prompts(champion, shell):
    options = ["--temperature", "0", "--max-tokens", "12"]
    with terminal(shell, *options) as child:
        child.expect(r"(?s)\d  shared.*Which model")
        child.sendline("nonsense")
        child.expect("Which model")
        child.sendline("shared")
        child.expect("> ")
        first = answer(child, "Naïve 🦆 citizens")
        assert first.startswith("Naïve 🦆 citizens")
        assert len(first) > 25
        assert answer(child, UP) == first
    with terminal(shell, "shared", *options) as child:
        child.expect("> ")
        assert answer(child, UP) == first


@pytest.mark.slow
def test_ctrl_c_stops_the_text_and_not_the_program(shell):
    with terminal(shell, "--untrained", "heine", "--max-tokens", "1000000", "--top-k", "5") as child:
        child.expect("> ")
        child.sendline("Lied")
        child.expect(r"(?s)Lied.*Lied.{20}")
        child.sendintr()
        child.expect("\n> ")


def test_translate_answers_each_line_as_it_is_typed(translator, shell):
    typed = "The red cat sees the grey dog."
    with terminal(shell, "toy", command="translate") as child:
        child.expect("from en to fr.*> ")
        assert answer(child, typed).strip() == load_model(here(), "toy", "cpu").translate([typed])[0]
