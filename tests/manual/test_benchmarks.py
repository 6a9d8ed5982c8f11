import subprocess
import sys

import pytest

from ..environments import CHECKOUT


@pytest.mark.slow
@pytest.mark.corpora
def test_a_trial_of_the_benchmark_prints_its_ratios(tmp_path, corpora):
    options = ["--corpora", corpora, "--only", "shakespeare", "--scale", "0.01"]
    table = subprocess.check_output([sys.executable, "-m", "benchmarks", tmp_path, *options], cwd=CHECKOUT, text=True)
    _, _, race, at_length = table.splitlines()
    assert race.count(" nats in ") == 2
    assert at_length.startswith("| shakespeare: 0.1 minutes | ")
