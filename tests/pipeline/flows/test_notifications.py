"""A real webhook on loopback hears what happens to a model."""

import json
import socket

import pytest
from prefect.states import Crashed

from hustings.commands import status
from tasks.orchestration.endpoints import service_at
from tasks.orchestration.notifications import Notifier
from tasks.recipes.recipe import load_recipe
from transformer.errors import UserError

from ...speeches import listening, speeches
from ..conftest import TINY_FLAGS, eventually, here
from .test_gate import JUNK


@pytest.fixture
def webhook():
    with listening() as server:
        yield server


def heard(webhook):
    return [(each["type"], each["title"].removeprefix("Hustings: ")) for each in webhook.taken()]


def undelivered(model):
    return [each for each in status._champions(here())["problems"] if f"about {model} " in each]


@pytest.mark.slow
def test_each_kind_of_message_arrives_and_the_url_stays_secret(shell, run_flow, client, webhook):
    def run(records, **settings):
        return run_flow("told", records, notify=webhook.url, **settings)

    run(speeches(100))
    assert "unigram" in webhook.messages[0]["message"]
    assert heard(webhook) == [("success", "told/1 is the champion")]
    assert webhook.paths == ["/hooks/s3cr3t-path?token=s3cr3t-query"]
    run(speeches(100))
    assert heard(webhook) == []

    run(speeches(100) + JUNK)
    assert "40 documents (“‹b›Blob 0" in webhook.messages[0]["message"]
    assert heard(webhook) == [("warning", "screening left data out of told")]
    run(JUNK + speeches(100))
    assert heard(webhook) == []

    refused = run(speeches(100), steps=5)
    assert webhook.messages[0]["message"] == refused.reason
    assert heard(webhook) == [("warning", "told/2 was not promoted")]
    for settings, cause in [({}, "holds no text"), ({"widht": 3}, "no setting 'widht'")]:
        with pytest.raises(UserError):
            run([{"transcript": ""}], **settings)
        assert cause in webhook.messages[0]["message"]
        assert heard(webhook) == [("failure", "a run of told failed")]

    # From here on only the schedule has the URL.
    run_flow("told", speeches(100))
    assert heard(webhook) == []
    flags = "--name=told", "--source=told.json", "--steps=20", "--notify", webhook.url, *TINY_FLAGS
    printed = shell("hustings", "schedule", "speeches", *flags, "--cron", "0 0 29 2 *")
    try:
        shell("hustings", "promote", "told", 2)
        shell("hustings", "rollback", "told")
        assert "rollback" in webhook.messages[1]["message"]
        assert heard(webhook) == [("info", "told/2 is the champion"), ("info", "told/1 is the champion")]

        deployment = client.read_deployment_by_name("ingest-train/schedule-told")
        client.create_flow_run_from_deployment(deployment.id, state=Crashed(message="Its process died."))
        eventually(lambda: webhook.messages)
        assert "Its process died. It was taken up again." in webhook.messages[0]["message"]
        assert heard(webhook) == [("failure", "a run of told crashed")]
        eventually(lambda: heard(webhook))  # the run that took it up has its own verdict
    finally:
        shell("hustings", "schedule", "told", "--off")

    stored = [each.parameters for each in (*client.read_flow_runs(), *client.read_deployments())]
    assert "s3cr3t" not in json.dumps(stored) + printed.stdout + printed.stderr
    files = [*shell.workspace.glob("mlruns/**/*"), *shell.workspace.glob(".hustings/*.log")]
    assert not [path for path in files if path.is_file() and b"s3cr3t" in path.read_bytes()]


def test_a_dead_endpoint_fails_no_run_and_shows_in_status_until_it_takes_a_message(own, run_flow, webhook, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"json://127.0.0.1:{closed.getsockname()[1]}/s3cr3t"
        webhook.status = 500
        assert run_flow("unheard", speeches(100), notify=[dead, webhook.url]).promoted
    (problem,) = undelivered("unheard")
    assert "did not reach json://***, http://***" in problem
    assert "s3cr3t" not in problem + capsys.readouterr().err

    notifier = Notifier(own, "unheard", [webhook.url])
    notifier.subscribe(is_scheduled=False)
    assert "did not reach http://*** at" in undelivered("unheard")[0]
    webhook.status = 200
    notifier.send("info", "a test", "<!channel> @everyone")
    assert not undelivered("unheard")
    assert webhook.messages[-1]["message"] == "‹!channel› @\u200beveryone"


def test_a_url_that_cannot_work_is_refused_without_being_shown(tmp_path):
    with pytest.raises(UserError, match=r"cannot use the URL nosuch://\*\*\*\. "):
        service_at("nosuch://s3cr3t")
    for value in ("s3cr3t", [["https://example.org/s3cr3t"]]):
        with pytest.raises(UserError, match="notify") as refusal:
            load_recipe("sotu", tmp_path, notify=value)
        assert "s3cr3t" not in str(refusal.value)
    recipe = load_recipe("sotu", tmp_path, notify="slack://s3cr3t", gate_on="https://example.org/a.json?s3cr3t")
    assert "s3cr3t" not in json.dumps(recipe.as_dict())
    assert recipe.method() == load_recipe("sotu", tmp_path).method()
