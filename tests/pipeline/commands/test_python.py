"""The `hustings` package, as a script or a notebook uses it."""

import json

import numpy as np
import pandas as pd
import pytest

import hustings
from transformer.errors import UserError

from ...pairs import pairs
from ...speeches import speeches
from ..conftest import TINY


def test_a_dataframe_with_gaps_reads_as_a_file_would():
    table = pd.DataFrame(
        {
            "Text": ["One speech", np.nan, 1941, pd.NA, "Another"],
            "year": [1941, 1950, np.nan, 1960, 2000],
            "speaker": pd.Categorical(["Ada", "Bo", None, "Bo", "Cy"]),
        }
    )
    expected = [["Ada", "1941", "One speech"], ["", "", "1941"], ["Cy", "2000", "Another"]]
    for given in (table, table.set_index("speaker")):
        assert hustings.corpus(given)[["speaker", "date", "text"]].to_numpy().tolist() == expected

    both = pd.DataFrame([*pairs(5), ("Alone", None)], columns=["English", "French"])
    assert hustings.corpus(both, pairs=True)[["source", "target"]].to_numpy().tolist() == list(map(list, pairs(5)))
    with pytest.raises(UserError, match="not a dict"):
        hustings.corpus({"text": ["One"]})


def test_a_script_trains_on_a_dataframe_and_loads_the_champion(shell, tmp_path):
    """It has no guard for __main__, and starts no server itself."""
    (tmp_path / "speeches.json").write_text(json.dumps(speeches(60)))
    (tmp_path / "script.py").write_text(
        f"""
import json, pandas, hustings
table = pandas.read_json({str(tmp_path / "speeches.json")!r})
table.loc[0, "transcript"] = table.loc[1, "president"] = None
runs = [hustings.ingest_train(source=table, name="framed", steps=60, **{TINY}) for _ in range(2)]
(text,) = hustings.load("framed")(["We"], speaker=table.president[2], max_tokens=5)
print(json.dumps([[run.version, run.trained, run.promoted] for run in runs] + [text[:2]]))
"""
    )
    assert json.loads(shell("python", tmp_path / "script.py").stdout) == [[1, True, True], [1, False, False], "We"]
    assert not (shell.workspace / "data" / "frames" / "framed").exists()


def test_the_flows_load_without_torch(shell):
    """A run with nothing to do never needs it, and converting needs the memory that it would take."""
    check = "import sys, flows.ingest_train, flows.sweep; print('torch' in sys.modules)"
    assert shell("python", "-c", check).stdout == "False\n"
