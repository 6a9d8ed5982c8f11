"""The README's commands, as written, in a fresh clone."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from ..environments import CHECKOUT, environment_without_hustings
from ..pipeline.conftest import Shell
from ..speeches import speeches, write_json

# There is no network, so a recipe with a URL gets a copy of its corpus, and a short budget.
STAND_INS = """
make() { if [ "$1" != test ]; then command make "$@"; fi; }
hustings() {
  case "$*" in
    "ingest-train multi30k") set -- "$@" --source "$CORPORA/multi30k" --steps 300;;
    "ingest-train") set -- "$@" --source "$CORPORA/speeches/miller_center_speeches.tgz" --steps 100;;
    "ingest-train --source"*) set -- "$@" --steps 100;;
  esac
  command hustings "$@"
}
"""


@pytest.mark.slow
@pytest.mark.corpora
def test_the_commands_work_and_print_no_warnings(tmp_path, corpora):
    clone = Shell(tmp_path / "clone", Path("/bin"))
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone.workspace], check=True)
    programs = environment_without_hustings(clone.workspace / ".venv")
    subprocess.run([programs / "python", "-m", "pip", "install", "-q", "--no-deps", "-e", clone.workspace], check=True)
    (clone.workspace / ".venv" / "runs").touch()
    write_json(clone.workspace / "mine.json", speeches(100))

    blocks = re.findall("```sh\n(.*?)```", (clone.workspace / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    installed = Shell(clone.workspace, programs)
    try:
        result = clone("bash", "-ec", "\n".join([STAND_INS, *blocks]), CORPORA=str(corpora), limit=2400)
    finally:
        installed("hustings", "down")

    assert not re.search(r"Warning|WARNING|Traceback|\| INFO", result.stderr)
    assert "My fellow citizens" in result.stdout
    versions = json.loads(installed("hustings", "models", "--json").stdout)
    assert {each["name"] for each in versions if "champion" in each["aliases"]} == {
        "sotu",
        "speeches",
        "mine",
        "multi30k",
    }
    assert all((clone.workspace / page).stat().st_size > 10_000 for page in ("report.html", "attention.html"))
