"""What every test shares. The tests of `transformer` need nothing here but pytest and hypothesis."""

import functools
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No test may reach the developer's own servers, workspace or Prefect profile.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "MLFLOW_", "HUSTINGS_HOME"))]:
    del os.environ[name]
SCRATCH = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ.update(PREFECT_HOME=SCRATCH.name, DO_NOT_TRACK="1", MLFLOW_DISABLE_TELEMETRY="true")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("HUSTINGS_CORPORA"):
        pytest.skip("HUSTINGS_CORPORA does not name a folder of real corpora")
    return Path(os.environ["HUSTINGS_CORPORA"]).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One worker has the tests that share a `hustings up`. Another has those that start services on the usual ports."""
    for item in items if config.pluginmanager.hasplugin("xdist") else ():
        if "shell" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("shared"))
        elif "pipeline" in item.path.parts or item.path.name == "test_readme.py":
            item.add_marker(pytest.mark.xdist_group("own"))


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """Gives the folder of a tiny pretrained model of an architecture. Tests only read it."""
    pytest.importorskip("peft")
    from .repositories import TRANSLATORS, causal_repository, translator_repository

    @functools.cache
    def folder_of(kind):
        make = translator_repository if kind in TRANSLATORS else causal_repository
        return make(tmp_path_factory.mktemp(kind), kind)

    return folder_of


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs an NVIDIA GPU")
