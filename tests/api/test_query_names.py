"""No route ignores a query parameter."""

import re

from tests.serving import answer, problem


def test_every_route_refuses_an_unknown_name_and_knows_those_it_documents(api):
    for path, operations in api.read("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            known = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
            # Names are checked in order, so the last is named only if the others pass.
            query = dict.fromkeys([*known, "zzz"], "1")
            response = api.request(method, re.sub(r"{\w+}", "nothing", path), params=query)
            assert response.status_code == (400 if path.startswith("/v2") else 422), path
            assert "'zzz' is not a known query parameter" in response.text, path


def test_the_nearest_name_is_offered(api, tree):
    assert "Did you mean 'tag'?" in problem(api.get("/v1/models?tags=old"), 422)
    predicted = api.post(f"/v1/models/{tree['id']}/predict?explian=true", json={"rows": []})
    assert "Did you mean 'explain'?" in problem(predicted, 422)


def test_a_second_value_is_refused_unless_the_parameter_is_a_list(api):
    assert "one value" in problem(api.get("/v1/models?tag=old&tag=unused"), 422)
    dataset = answer(api.post("/v1/datasets?tag=a&tag=b", content="x,y\n1,2\n"), 201)
    assert dataset["tags"] == ["a", "b"]


def test_work_that_is_not_long_may_be_waited_for(api, loans):
    assert api.post(f"/v1/datasets/{loans['id']}/split?wait=30", json={}).status_code == 201


def test_pages_take_any_query(api):
    for page in ("/", "/docs", "/console/main.js"):
        assert api.get(page, params={"from": "a link"}).status_code == 200
