"""The OpenAPI document tells the truth: its examples run, and answers fit its schemas."""

import os
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from tests.api.examples import Examples
from tests.serving import PATIENCE, Server

CASES = int(os.environ.get("FUZZ_CASES", 8))  # For each operation.
KEY = "a key for the examples"
BEARING_KEY = {"Authorization": f"Bearer {KEY}"}
load_all_checks()
CONFORMANCE = CHECKS.get_by_names(
    [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_schema_conformance",
    ]
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('openapi')}/pukeko.db", admin_key=KEY)
    server.api.headers.update(BEARING_KEY)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def examples(server):
    return Examples(server.api)


@pytest.fixture(scope="module")
def document(server):
    document = schemathesis.openapi.from_dict(server.api.read("/openapi.json"))
    document.config.update(base_url=server.url, request_timeout=PATIENCE)
    return document


def test_every_operation_is_described(examples):
    undescribed = [name for name, (*_, o) in examples.operations.items() if "description" not in o]
    assert undescribed == []


def test_every_example_runs_and_its_answer_fits_its_schema(server, document):
    examples = Examples(server.api)
    examples.call("point_alias")
    examples.call("create_project")
    examples.api.predict({"id": "production"}, [{"age": 31}])
    deletions = [name for name, (method, *_) in examples.operations.items() if method == "DELETE"]
    others = [name for name in examples.operations if name not in (*deletions, "create_project")]
    for name in others + deletions[::-1]:
        response = examples.call(name)
        assert response.is_success, (name, response.text)
        method, path, _ = examples.operations[name]
        document[path][method].validate_response(response)
        if response.status_code == 201:
            assert response.json().get("status", "succeeded") == "succeeded", name
        if response.status_code == 202:
            examples.api.read(response.headers["location"], wait=100)


def test_the_reference_loads_nothing_from_elsewhere(api):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert len(addresses) >= 2
    for address in addresses:
        assert "//" not in address and api.get(address).status_code == 200


def fuzz(operation, examples):
    name = operation.definition.raw["operationId"]

    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    @settings(max_examples=CASES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def send(case):
        # With made-up ids, nearly every answer would be a 404.
        if "id" in (case.path_parameters or {}) and case.method != "DELETE":
            case.path_parameters["id"] = examples.id_for(name)
        if isinstance(case.body, dict) and "dataset" in case.body:
            case.body["dataset"] = examples.ids["datasets"]
        if "/aliases/{name}/" in case.path:
            case.path_parameters["name"] = "production"
        (case.query or {}).pop("wait", None)
        response = case.call_and_validate(headers=BEARING_KEY, checks=CONFORMANCE)
        if response.status_code == 202:
            examples.api.post(f"/v1/jobs/{response.json()['job']}/cancel")

    send()


def test_no_generated_request_gives_a_500_or_an_answer_outside_the_document(
    document, examples, subtests
):
    examples.call("point_alias")
    examples.api.predict({"id": "production"}, [{"age": 31}])
    for name, (method, path, _) in examples.operations.items():
        with subtests.test(name):
            fuzz(document[path][method], examples)
