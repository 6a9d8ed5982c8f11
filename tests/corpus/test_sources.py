import socket

import pytest

from tasks.corpus.sources import snapshot
from tasks.workspace import Workspace
from transformer.errors import UserError

from ..speeches import serving, write_json


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture
def server():
    with serving(b"first edition " * 1000) as server:
        yield server


def test_an_unchanged_source_is_not_fetched_again(server, workspace):
    first, second = snapshot(server.url, workspace), snapshot(server.url, workspace)
    assert first == second
    assert first.read_bytes() == server.body
    assert server.statuses == [200, 304]
    assert server.requests[0]["User-Agent"].startswith("Hustings/")


def test_a_changed_source_or_a_deleted_copy_is_fetched(server, workspace):
    first = snapshot(server.url, workspace)
    server.body = b"second edition"
    second = snapshot(server.url, workspace)
    assert (first.read_bytes()[:5], second.read_bytes()) == (b"first", b"second edition")
    second.unlink()
    assert snapshot(server.url, workspace).read_bytes() == b"second edition"


@pytest.mark.parametrize("faults", [[503, 500], ["cut", "cut"]])
def test_passing_faults_are_retried(server, workspace, faults):
    server.faults = faults
    assert snapshot(server.url, workspace).read_bytes() == server.body


def test_a_broken_transfer_leaves_the_good_copy(server, workspace):
    good, original = snapshot(server.url, workspace), server.body
    files = sorted(workspace.raw.rglob("*"))
    server.body, server.faults = b"second edition " * 1000, ["cut"] * 3
    with pytest.raises(UserError, match="broke off"):
        snapshot(server.url, workspace)
    assert good.read_bytes() == original
    assert sorted(workspace.raw.rglob("*")) == files


def test_a_cut_that_cannot_be_noticed_is_not_taken_as_current(server, workspace):
    server.faults = ["cut without a length"]
    snapshot(server.url, workspace)
    assert snapshot(server.url, workspace).read_bytes() == server.body


def test_a_refusal_names_the_ways_out_and_never_falls_back(server, workspace):
    snapshot(f"{server.url}?token=hunter2", workspace)
    server.faults = [403]
    with pytest.raises(UserError, match=r"(?s)403.*--source.*sotu") as error:
        snapshot(f"{server.url}?token=hunter2", workspace)
    assert "hunter2" not in str(error.value)
    assert not any(b"hunter2" in path.read_bytes() for path in workspace.raw.rglob("*") if path.is_file())


def test_an_unreachable_source_names_the_ways_out(workspace):
    with socket.socket() as deaf:  # bound but not listening, so that it is ours and refuses
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"(?s)refused.*--source.*sotu"):
            snapshot(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.tgz", workspace)


def test_a_local_folder_is_known_by_its_content(tmp_path, workspace):
    file = write_json(tmp_path / "mine" / "a.json", "one")
    first = snapshot(str(file.parent), workspace)
    assert snapshot(str(file.parent), workspace) == first
    write_json(file, "two")
    assert (snapshot(str(file.parent), workspace) / "a.json").read_text() == '"two"'
    assert (first / "a.json").read_text() == '"one"'


def test_the_workspace_cannot_be_its_own_source(tmp_path, workspace):
    with pytest.raises(UserError, match="workspace's own data"):
        snapshot(str(tmp_path), workspace)
