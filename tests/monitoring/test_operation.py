"""The log across replicas and restarts, its retention, and the webhook."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import ValidationError
from standardwebhooks.webhooks import Webhook

from pukeko.settings import Settings
from tests.monitoring.shop import Live, customers, outcomes_by_key, upload
from tests.serving import answer, eventually

NEW = customers(300, seed=2)
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
ADMIN = "an admin's long secret"


def go_live(api):
    model = api.train(upload(api, customers(300)), "naive_bayes", evaluation=None)
    return Live(api, model, log=True, key="order")


def test_outcomes_match_at_once_on_another_replica_and_no_stop_loses_a_row(postgres, serve):
    here = serve(postgres.new_database(), workers=1)
    live, there = go_live(here.api), serve(here.database, workers=0).api

    def tell_there(outcome):
        return answer(there.post(f"{live.route}/outcomes", json={"outcomes": [outcome]}))["matched"]

    tell_there({"key": "none", "actual": "no"})  # Its helper process has now started.
    for way in ("id", "key"):
        (prediction,) = live.predict(NEW[:1])["predictions"]
        assert tell_there({way: prediction.get(way, NEW.order[0]), "actual": "yes"}) == 1
    assert there.read(f"{live.route}/monitor")["measured"]["rows"] == 2
    live.predict(NEW[:2])
    assert answer(there.delete(f"{live.route}/log", params={"key": NEW.order[1]}))["erased"] == 1
    live.predict(NEW[:3])
    here.stop()
    assert there.read(f"{live.route}/monitor")["rows"] == 6


@pytest.fixture
def receiver():
    """A webhook that fails until it is `up`. It keeps the events whose signature holds."""

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            event = Webhook(SECRET).verify(body, dict(self.headers))
            (server.events if server.up else server.refused).append(
                event | {"id": self.headers["webhook-id"]}
            )
            self.send_response(204 if server.up else 500)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Receiver)
    server.events, server.refused, server.up = [], [], False
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def test_the_webhook_hears_of_jobs_moves_and_new_drift_even_across_a_kill(serve, receiver):
    def told(kind):
        return [event["data"] for event in receiver.events if event["type"] == kind]

    url = f"http://127.0.0.1:{receiver.server_port}/hook?token=hidden"
    server = serve(workers=1, webhook_url=url, webhook_secret=SECRET, admin_key=ADMIN)
    server.api.headers["Authorization"] = f"Bearer {ADMIN}"
    live = go_live(server.api)
    live.predict(NEW[:7])
    eventually(lambda: server.log().count("will be tried again") >= 2)
    time.sleep(1)  # All that a kill may lose.
    assert "hidden" not in server.log()
    server.kill()
    receiver.up = True
    server.start()
    live.api = server.api
    live.api.headers["Authorization"] = f"Bearer {ADMIN}"
    assert live.report()["rows"] == 7
    live.predict(NEW.assign(charges=NEW.charges * 100))
    eventually(lambda: told("drift.detected") and told("job.ended") and told("alias.moved"))
    live.predict(NEW.assign(charges=NEW.charges * 100, plan=None))
    eventually(lambda: len(told("drift.detected")) == 2)
    assert [[c["name"] for c in event["columns"]] for event in told("drift.detected")] == [
        ["charges"],
        ["plan"],
    ]
    (job,), (move,) = told("job.ended"), told("alias.moved")
    assert (job["resource"], job["status"]) == (live.first["model"], "succeeded")
    assert (move["alias"], move["version"], move["created_by"]) == (
        live.name,
        1,
        "PUKEKO_ADMIN_KEY",
    )
    assert {event["id"] for event in receiver.refused} <= {event["id"] for event in receiver.events}


def test_rows_past_their_retention_are_erased(serve):
    live = go_live(serve(workers=1, prediction_log_days=3 / 86_400).api)
    live.predict(NEW)
    assert live.tell(outcomes_by_key(NEW))["matched"] == len(NEW)
    eventually(lambda: live.report()["rows"] == 0)


@pytest.mark.parametrize(
    "given",
    [
        {"webhook_url": "https://example.com/hook"},
        {"webhook_url": "https://example.com/hook", "webhook_secret": "whsec_short"},
        {"webhook_url": "example.com", "webhook_secret": SECRET},
    ],
)
def test_a_webhook_needs_a_whole_url_and_a_sound_secret(given):
    with pytest.raises(ValidationError):
        Settings(**given)
