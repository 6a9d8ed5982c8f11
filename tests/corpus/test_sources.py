import re
import socket

import pytest

from tasks.corpus.sources.addresses import check_source, file_name, public
from tasks.corpus.sources.copies import snapshot
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ..damage import cut_short, flipped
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


def test_a_missing_source_of_the_users_is_not_met_with_another_corpus(server, workspace, tmp_path):
    server.faults = [404]
    for source in (server.url, str(tmp_path / "absent.json")):
        with pytest.raises(UserError, match="--source") as error:
            snapshot(source, workspace)
        assert "sotu" not in str(error.value)


@pytest.mark.parametrize("harm", [cut_short, flipped])
@pytest.mark.parametrize("pattern", ["*/speeches.tgz", "latest/*.json"])
def test_a_damaged_copy_is_fetched_again(server, workspace, pattern, harm):
    snapshot(server.url, workspace)
    harm(next(workspace.raw.glob(pattern)))
    assert snapshot(server.url, workspace).read_bytes() == server.body


@pytest.mark.parametrize(
    "login",
    ["me:hun/ter2", "me:hun?ter2", "me:hun#ter2", "me:12/ter2", "a.b:/ter2", "hun/ter2", "me:[ter2", "m:a@b/ter2"],
)
def test_credentials_are_refused_unprinted_whatever_they_hold(login):
    with pytest.raises(UserError, match="holds credentials") as error:
        check_source(f"https://{login}@example.org/a.json")
    assert not re.search("hun|ter2", str(error.value).replace("HUSTINGS", ""), re.IGNORECASE)


@pytest.mark.parametrize(
    ("url", "shown", "name"),
    [
        ("https://example.org/pkg@1.0/a.json?by=me@example.org", "https://example.org/pkg@1.0/a.json", "a.json"),
        ("http://127.0.0.1:8000/@me/a.json", "http://127.0.0.1:8000/@me/a.json", "a.json"),
        ("https://example.org/a.jsonl;token=hun/ter2", "https://example.org/a.jsonl", "a.jsonl"),
        ("https://example.org/a.jsonl&token=hunter2", "https://example.org/a.jsonl", "a.jsonl"),
        ("https://example.org/data;token=hunter2/train.en", "https://example.org/data", "train.en"),
        ("https://example.org/Q&A%20one.txt#hunter2", "https://example.org/Q&A%20one.txt", "Q_A_one.txt"),
    ],
)
def test_an_ordinary_url_is_shown_and_named_without_its_secrets(url, shown, name):
    check_source(url)
    assert (public(url), file_name(url)) == (shown, name)


def test_a_token_comes_before_netrc_even_after_a_redirect(server, workspace, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    snapshot(server.url, workspace)
    monkeypatch.setenv("HUSTINGS_TOKEN_127_0_0_1", "token")
    with serving(b"elsewhere") as other:
        server.faults, server.locations = [302, 302], [server.url, other.url]
        snapshot(server.url, workspace)
    assert [each["Authorization"].split()[0] for each in server.requests] == ["Basic", "Bearer", "Bearer"]
    assert "token" not in other.requests[0]["Authorization"]
    assert "python-requests" not in server.requests[0]["User-Agent"]


@pytest.mark.parametrize("proxy", ["http://me:hunter2@127.0.0.1:{}", "http://me:hunter2/x@127.0.0.1:{}"])
def test_a_proxy_that_fails_is_named_without_its_password(server, workspace, monkeypatch, proxy):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", proxy.format(deaf.getsockname()[1]))
        with pytest.raises(UserError, match=r"(?s)the proxy.*NO_PROXY") as error:
            snapshot(server.url, workspace)
    assert "hunter2" not in str(error.value)
