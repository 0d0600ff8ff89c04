import json
import re
import signal
import sys

from prometheus_client.parser import text_string_to_metric_families

from tests.serving import answer, eventually

PREDICT = "/v1/models/{id}/predict"


def sample(api, name, **labels):
    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def test_metrics_count_requests_by_route_and_jobs_by_status(api, tree):
    before = sample(api, "pukeko_request_seconds_count", route=PREDICT, status="200")
    api.predict(tree, [{"age": 30}])
    assert sample(api, "pukeko_request_seconds_count", route=PREDICT, status="200") == before + 1
    assert sample(api, "pukeko_jobs", status="succeeded") >= 1
    assert sample(api, "pukeko_workers") == api.read("/ready")["workers"] == 2


def test_the_log_has_a_requests_id_and_none_of_its_rows(shared_server, api, tree):
    headers = {"X-Request-ID": "trace-17"}
    rows = {"rows": [{"age": "a private word"}]}
    response = api.post(PREDICT.format(id=tree["id"]), json=rows, headers=headers)
    assert "a private word" in response.text and response.headers["x-request-id"] == "trace-17"
    eventually(lambda: "trace-17" in shared_server.log())
    (line,) = (line for line in shared_server.log().splitlines() if "trace-17" in line)
    assert json.loads(line).items() >= {"request_id": "trace-17", "status": 422}.items()
    assert "a private word" not in shared_server.log()


COLLECTS_WHEN_ASKED = """
import gc, signal
from pukeko.cli import main
signal.signal(signal.SIGUSR1, lambda *_: print(f"collected {gc.collect()}.", flush=True))
main()
"""


def test_predictions_leave_nothing_for_the_garbage_collector(serve):
    """Whatever they left would be collected in pauses, which every caller waits through."""
    key, calls = "a key that is long enough", 200
    server = serve(command=(sys.executable, "-c", COLLECTS_WHEN_ASKED), workers=1, admin_key=key)
    api = server.api
    api.headers["Authorization"] = f"Bearer {key}"
    model = api.train(api.upload(), evaluation=None)
    answer(api.put("/v1/aliases/live", json={"model": model["id"], "log": True}))

    def garbage_after_predicting(turn):
        for _ in range(calls):
            api.predict({"id": "live"}, [{"age": 30}])
        server.process.send_signal(signal.SIGUSR1)
        return int(eventually(lambda: re.findall(r"collected (\d+)\.", server.log())[turn:])[0])

    garbage_after_predicting(0)  # Starting up leaves some.
    assert min(map(garbage_after_predicting, (1, 2))) < calls
