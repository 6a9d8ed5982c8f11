"""The notebooks, the reading guide and the ten-line example."""

import re
import subprocess
from functools import reduce
from importlib import import_module

import nbformat
import pytest
from nbclient import NotebookClient

from ..environments import CHECKOUT, environment_with

NOTEBOOKS = {"1-the-parts.ipynb": "['3 1 4 15 9 2 6']", "2-a-translator.ipynb": "beam 4: 100 of 100"}


def test_the_notebooks_are_stored_without_outputs():
    stored = {path.name: nbformat.read(path, 4) for path in (CHECKOUT / "notebooks").glob("*.ipynb")}
    assert stored.keys() == NOTEBOOKS.keys()
    assert not any(
        cell.get("outputs") or cell.get("execution_count") for each in stored.values() for cell in each.cells
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_runs_draws_and_learns(name):
    notebook = NotebookClient(nbformat.read(CHECKOUT / "notebooks" / name, 4), timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert NOTEBOOKS[name] in "".join(each.get("text") or each["data"]["text/plain"] for each in outputs)
    assert "image/png" in outputs[-1]["data"]
    assert [each["text"] for each in outputs if each.get("name") == "stderr" and "font cache" not in each["text"]] == []


def test_the_reading_guide_names_all_of_the_network_and_only_real_files_and_functions():
    guide, module = (CHECKOUT / "docs" / "reading.md").read_text(encoding="utf-8"), None
    package = CHECKOUT / "transformer"
    named = {package / name for name in re.findall(r"`([\w/]+\.py|\w+/)`", guide)}
    assert all(path.exists() for path in named)
    assert set(package.glob("network/[a-z]*.py")) | set(package.glob("[a-z]*/")) - {package / "network"} <= named
    rows = re.findall(r"^\|(?: `([\w/]+)\.py`)? \| (`.*?`) \| .* \|$", guide, re.MULTILINE)
    assert len(rows) > 20
    for file, names in rows:
        module = import_module(f"transformer.{file.replace('/', '.')}") if file else module
        assert all(reduce(getattr, name.split("."), module) for name in re.findall(r"`([\w.]+)`", names))


def test_every_source_file_that_the_architecture_names_exists():
    page = (CHECKOUT / "docs" / "architecture.md").read_text(encoding="utf-8")
    names = re.findall(r"`([\w/]+\.py)`", page)
    assert names
    assert [name for name in names if not ((CHECKOUT / name).exists() or (CHECKOUT / "tasks" / name).exists())] == []


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page.name


@pytest.mark.slow
def test_ten_lines_train_and_sample_without_prefect_or_mlflow(tmp_path):
    example = re.search("```python\n(.*?)```", (CHECKOUT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    python = environment_with(tmp_path / "venv", ["torch", "numpy", "pyarrow", "tokenizers", "safetensors"]) / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", CHECKOUT], check=True)
    absent = "import importlib.util as u; assert not any(map(u.find_spec, ['prefect', 'mlflow', 'pydantic', 'onnx']))\n"
    printed = subprocess.check_output([python, "-c", absent + example], cwd=tmp_path, encoding="utf-8")
    assert printed.startswith("A class definition")
    assert float(re.search(r"'bits_per_byte': ([\d.]+)", printed)[1]) < 4
    assert "\nThe value" in printed
