import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
import torch

from transformer.config import Sampling
from transformer.inference.generation import continuations
from transformer.inference.onnx_step import STEPS_TO_REPAY, OnnxStep
from transformer.network.cache import KVCache

from ..conftest import DESIGNS, random_network

pytest.importorskip("onnxruntime")


@pytest.mark.parametrize("design", DESIGNS)
@torch.no_grad()
def test_the_graph_gives_the_networks_logits(design):
    network, labels = random_network(**DESIGNS[design]), torch.tensor([[[1, 3]]])
    onnx_step = OnnxStep.if_worthwhile(network, STEPS_TO_REPAY + 1)
    for batch in (1, 3):
        tokens, cache = torch.randint(50, (batch, 16)), KVCache(16)
        network(tokens[:, :5], labels, cache)
        step = onnx_step.continuing(cache, labels)
        logits = np.stack([step(tokens[:, [place]].numpy()).copy() for place in range(5, 16)], axis=1)
        expected = network.head.logits(network(tokens, labels))[:, 5:]
        np.testing.assert_allclose(logits, expected, atol=1e-4, rtol=1e-4)


def test_it_is_made_once_it_pays_and_again_when_the_weights_change():
    network = random_network()
    assert OnnxStep.if_worthwhile(network, STEPS_TO_REPAY) is None
    first = OnnxStep.if_worthwhile(network, 1)
    assert first is OnnxStep.if_worthwhile(network, 1) is not None
    network.load_state_dict(random_network(positions="none").state_dict())
    assert OnnxStep.if_worthwhile(network, 1) is None


def test_heads_that_the_runtime_cannot_take_stay_in_torch():
    assert OnnxStep.if_worthwhile(random_network(heads=8), 10_000) is None


def test_the_text_is_the_same_past_the_context_and_from_several_threads(trained):
    def written(expected_steps):
        steps = continuations(
            network, trained.tokenizer, [[3, 4], [5] * 9], (0, 0), Sampling(seed=1), 0, expected_steps
        )
        return list(islice(steps, 50))

    network = random_network(trained.tokenizer.size)
    in_torch = written(0)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(written, [1000] * 3)) == [in_torch] * 3


def test_onnx_runtime_is_told_to_keep_its_telemetry_off_before_it_is_imported():
    check = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None); import transformer.language_model; "
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == ["1", "False"]
