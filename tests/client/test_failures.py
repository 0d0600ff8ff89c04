"""A bad network, a busy server, and work that does not succeed."""

import socket

import httpx
import pytest

import pukeko.client as pk
from pukeko.client import _session
from tests.serving import LOANS

ENDLESS = {"algorithm": "unruly", "seconds": 3600}


class Network(httpx.HTTPTransport):
    """The real server, behind whatever `trouble` does to a request and to the call it makes."""

    def __init__(self, trouble):
        super().__init__()
        self.trouble = trouble

    def handle_request(self, request):
        def deliver():
            response = super(Network, self).handle_request(request)
            response.read()
            return response

        return self.trouble(request, deliver)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(_session, "sleep", taken.append)
    return taken


@pytest.fixture
def behind(shared_server):
    return lambda trouble: pk.Client(
        http=httpx.Client(base_url=shared_server.url, transport=Network(trouble), timeout=120)
    )


def answering(*responses, **options):
    replies = iter(responses)
    return pk.Client(
        http=httpx.Client(transport=httpx.MockTransport(lambda _: next(replies))), **options
    )


def refusal(status, **headers):
    return httpx.Response(status, json={"code": "why", "detail": "Because."}, headers=headers)


def test_lost_answers_make_nothing_twice(behind, client, pauses):
    calls = []

    def lose_every_other_answer(request, deliver):
        calls.append(deliver())
        if len(calls) % 2:
            raise httpx.ReadError("reset")
        return calls[-1]

    unlucky = behind(lose_every_other_answer)
    dataset = unlucky.upload(LOANS, tags=["unlucky"])
    model = unlucky.train(dataset, "c45", tags=["unlucky"])
    assert client.datasets.list(tag="unlucky") == [dataset] and dataset.rows == 400
    assert client.models.list(tag="unlucky") == [model]
    assert unlucky.upload(LOANS, tags=["unlucky"]) != dataset
    model.delete()
    assert client.models.list(tag="unlucky") == []


def test_it_pauses_as_asked_or_ever_longer(pauses):
    busy = [refusal(429, **{"Retry-After": "7"}), refusal(503), httpx.Response(502, text="<html>")]
    assert answering(*busy, httpx.Response(200, json={"items": []})).algorithms() == {}
    assert pauses[0] == 7 and 0 < pauses[1] < pauses[2]


@pytest.mark.parametrize(
    "status, kind, tries",
    [
        (401, pk.Unauthorized, 1),
        (403, pk.Forbidden, 1),
        (404, pk.NotFound, 1),
        (409, pk.Conflict, 1),
        (413, pk.TooLarge, 1),
        (422, pk.InvalidInput, 1),
        (429, pk.TooMany, 3),
        (500, pk.PukekoError, 1),
        (503, pk.Unavailable, 3),
    ],
)
def test_each_status_has_its_exception(pauses, status, kind, tries):
    with pytest.raises(pk.PukekoError) as caught:
        answering(*[refusal(status)] * tries, retries=2).algorithms()
    assert (caught.type, caught.value.code, str(caught.value)) == (kind, "why", "Because.")
    assert len(pauses) == tries - 1


@pytest.mark.parametrize("status", [200, 302, 404])
def test_something_else_answers(status):
    with pytest.raises(pk.PukekoError, match="not as pukeko does"):
        answering(httpx.Response(status, text="<html>")).algorithms()


def test_nothing_answers(pauses):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unheard.getsockname())
        with pytest.raises(pk.Unreachable, match=address) as caught:
            pk.Client(f"http://me:secret@{address}").algorithms()
    assert len(pauses) == 4 and "secret" not in str(caught.value)


def test_the_url_and_key_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("PUKEKO_URL", "localhost:1/behind/a/proxy/")
    monkeypatch.setenv("PUKEKO_KEY", "pk_1\n")
    http = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200)))
    with pk.Client(http=http) as client:
        sent = client.request("get", "/v1/keys").request
    assert sent.url == "http://localhost:1/behind/a/proxy/v1/keys"
    assert sent.headers["authorization"] == "Bearer pk_1" and not http.is_closed
    with pytest.raises(pk.Unauthorized, match="Copy it again"):
        pk.Client(key="“pk_1”")


def test_failed_work_raises_its_cause(client, dataset):
    with pytest.raises(pk.WorkFailed, match="as asked"):
        client.train(dataset, {"algorithm": "unruly", "act": "raise"}, evaluation=None)


def test_waiting_and_cancelling(client, dataset):
    model = client.train(dataset, ENDLESS, evaluation=None, wait=False)
    with pytest.raises(pk.StillRunning):
        model.wait(timeout=0.1)
    assert model.refresh().status in ("queued", "running") and "<table" not in model._repr_html_()
    assert model.cancel().status == "cancelled"
    for stopped in (model, model.job):
        with pytest.raises(pk.Cancelled):
            stopped.wait()


@pytest.mark.parametrize("fault", [KeyboardInterrupt, httpx.ConnectError("refused")])
def test_only_ctrl_c_cancels_work_that_is_waited_for(behind, client, dataset, pauses, fault):
    def break_the_wait(request, deliver):
        if "wait" in request.url.params:
            raise fault
        return deliver()

    with pytest.raises((KeyboardInterrupt, pk.Unreachable)) as caught:
        behind(break_the_wait).train(dataset, ENDLESS, evaluation=None)
    (model,) = client.models.list(limit=1)
    assert (model.status == "cancelled") == (fault is KeyboardInterrupt)
    assert fault is KeyboardInterrupt or model.id in caught.value.__notes__[0]
    model.cancel()


def test_advice_names_options_as_keyword_arguments(client, api):
    with pytest.raises(pk.InvalidInput, match="say header=False") as refused:
        client.upload(b"only,names\n")
    assert [(option.name, option.value) for option in refused.value.options] == [("header", False)]
    answered = api.post("/v1/datasets", content="only,names\n").json()
    assert answered["options"] == [{"name": "header", "value": False, "text": "?header=false"}]
    with pytest.warns(pk.PukekoWarning, match="say header=True"):
        client.upload(b"1,2\n3,4\n5,6\n")
