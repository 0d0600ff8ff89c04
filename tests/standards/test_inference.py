"""The Open Inference Protocol, as Triton's own client speaks it."""

import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.serving import LOANS, answer

ROWS = [
    {"age": 24, "income": 21000.5, "housing": "rent", "purpose": "travel", "amount": 9000},
    {"age": 61, "income": None, "housing": "own", "purpose": "car", "amount": 1200},
    {"age": 40, "income": 48000.0, "housing": None, "purpose": "car", "amount": 4000},
]
COLUMNS = {
    "age": np.array([24, 61, 40], np.uint8),
    "income": np.array([21000.5, np.nan, 48000], np.float32),
    "housing": np.array(["rent", "own", ""], object),
    "purpose": np.array([b"travel", b"car", b"car"], object),
    "amount": np.array([[9000], [1200], [4000]], np.int64),
}


@pytest.fixture(scope="module")
def client(shared_server):
    with triton.InferenceServerClient(shared_server.url.removeprefix("http://")) as client:
        yield client


@pytest.fixture(scope="module")
def model(api, loans):
    return api.train(loans, "naive_bayes", ignore=["missed_payments"], evaluation=None)


def inputs(columns=COLUMNS, binary=True):
    tensors = []
    for name, values in columns.items():
        tensors.append(triton.InferInput(name, values.shape, np_to_triton_dtype(values.dtype)))
        tensors[-1].set_data_from_numpy(values, binary_data=binary)
    return tensors


def labels(result):
    return [x.decode() if isinstance(x, bytes) else x for x in result.as_numpy("label").tolist()]


def tensor(data, name="age", datatype="FP64", **changes):
    return {"name": name, "datatype": datatype, "shape": [len(data)], "data": data} | changes


def error(response, status):
    assert response.headers["content-type"] == "application/json"
    ((field, message),) = answer(response, status).items()
    assert field == "error"
    return message


def test_health_and_metadata(client, model):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready(model["id"]) and not client.is_model_ready("absent")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    metadata = client.get_model_metadata(model["id"])
    assert metadata["inputs"][1:3] == [
        {"name": "income", "datatype": "FP64", "shape": [-1]},
        {"name": "housing", "datatype": "BYTES", "shape": [-1]},
    ]
    label, probabilities = metadata["outputs"]
    assert label == {"name": "label", "datatype": "BYTES", "shape": [-1]}
    assert probabilities["shape"] == [-1, 2]
    assert json.loads(probabilities["parameters"]["classes"]) == model["classes"]


@pytest.mark.parametrize("binary_in", [True, False])
@pytest.mark.parametrize("binary_out", [None, (True, False), (False, False)])
def test_it_answers_as_predict_does(api, client, model, binary_in, binary_out):
    outputs = binary_out and list(
        map(triton.InferRequestedOutput, ["probabilities", "label"], binary_out)
    )
    result = client.infer(model["id"], inputs(binary=binary_in), outputs=outputs, request_id="7")
    expected = api.predict(model, ROWS)["predictions"]
    assert labels(result) == [p["label"] for p in expected]
    assert result.as_numpy("probabilities").tolist() == [
        list(p["probabilities"].values()) for p in expected
    ]
    assert result.get_response()["id"] == "7" and "parameters" not in result.get_response()
    sent_as_json = ["data" in output for output in result.get_response()["outputs"]]
    assert sent_as_json == [not binary for binary in binary_out or (True, True)]


@pytest.mark.parametrize("copies", [0, 5000])
def test_no_rows_and_many(client, model, copies):
    columns = {name: np.tile(values.ravel(), copies) for name, values in COLUMNS.items()}
    few = labels(client.infer(model["id"], inputs()))
    assert labels(client.infer(model["id"], inputs(columns))) == few * copies


def test_regression_gives_a_value(api, client, loans):
    model = api.train(loans, "linear_regression", target="amount", evaluation=None)
    expected = [p["value"] for p in api.predict(model, ROWS)["predictions"]]
    assert client.infer(model["id"], inputs()).as_numpy("value").tolist() == expected


def test_booleans_short_floats_and_other_scripts(api, client):
    text = "dose,smoker,class\n" + "0.1,true,低\n0.2,true,高\n0.1,false,高\n" * 5
    model = api.train(api.upload(text), evaluation=None)
    columns = {"dose": np.array([0.1, 0.2, 0.1], np.float32), "smoker": np.array([1, 1, 0], bool)}
    assert labels(client.infer(model["id"], inputs(columns))) == ["低", "高", "高"]


def test_parameters_and_warnings(client, model):
    cautious = client.infer(
        model["id"], inputs(), parameters={"threshold": '{"yes": 0}', "content_type": "pd"}
    )
    assert labels(cautious) == ["yes"] * 3
    unseen = inputs(COLUMNS | {"housing": np.array(["tent"] * 3, object)})
    (warning,) = json.loads(
        client.infer(model["id"], unseen).get_response()["parameters"]["warnings"]
    )
    assert (warning["code"], warning["column"]) == ("unseen_category", "housing")
    with pytest.raises(InferenceServerException, match=r"\[400\].*'tent'"):
        client.infer(model["id"], unseen, parameters={"strict": True})
    with pytest.raises(InferenceServerException, match="compressed"):
        client.infer(model["id"], unseen, request_compression_algorithm="gzip")


def test_a_version_pins_an_alias(api, client, model, tree):
    answer(api.put("/v1/aliases/served", json={"model": model["id"]}))
    assert client.get_model_metadata("served", model["id"])["versions"] == [model["id"]]
    response = client.infer("served", inputs(), model["id"]).get_response()
    assert (response["model_name"], response["model_version"]) == ("served", model["id"])
    assert not client.is_model_ready("served", tree["id"])
    with pytest.raises(InferenceServerException, match=f"Its version is {model['id']}"):
        client.infer("served", inputs(), tree["id"])


@pytest.mark.parametrize(
    "body, complaint",
    [
        ({}, "'inputs' is required"),
        ({"inputs": [tensor([1], shape=[2])]}, "shape [2], but 1 values"),
        ({"inputs": [tensor([[1, 2]], shape=[1, 2])]}, "one tensor for each column"),
        ({"inputs": [tensor([1], shape=[])]}, "shape"),
        ({"inputs": [tensor([1], datatype="FP8")]}, "datatype"),
        ({"inputs": [tensor([1]) | {"data": None}]}, "either 'data'"),
        ({"inputs": [tensor([1]), tensor([1])]}, "two inputs named 'age'"),
        ({"inputs": [tensor([1]), tensor([1, 2], "income")]}, "'income' has 2 rows"),
        ({"inputs": [tensor(["old"], datatype="BYTES")]}, "not a number"),
        ({"inputs": [tensor([1], "input0")]}, "None of the model's columns"),
        ({"inputs": [tensor([1])], "outputs": [{"name": "labels"}]}, "Did you mean 'label'?"),
        ({"inputs": [tensor([1])], "outputs": [{"name": "label"}] * 2}, "twice"),
        ({"inputs": [tensor([1])], "parameters": {"costs": "{"}}, "costs"),
        ({"inputs": [tensor([1])], "parameters": {"treshold": "0"}}, "Did you mean 'threshold'?"),
    ],
)
def test_a_wrong_request(api, model, body, complaint):
    assert complaint in error(api.post(f"/v2/models/{model['id']}/infer", json=body), 400)


@pytest.mark.parametrize(
    "datatype, size, data, complaint",
    [
        ("FP64", 8, b"1234", "there are fewer"),
        ("FP64", 10**30, b"", "there are fewer"),
        ("FP64", 4, b"1234", "not 1 of FP64"),
        ("INT8", 1, b"123", "2 bytes after the JSON"),
        ("BYTES", 2, b"\1\0", "does not hold 1 strings"),
        ("BYTES", 5, b"\xff\xff\xff\xffa", "does not hold 1 strings"),
        ("BYTES", 5, b"\1\0\0\0\xff", "not UTF-8"),
    ],
)
def test_wrong_bytes(api, model, datatype, size, data, complaint):
    described = tensor([1], datatype=datatype, parameters={"binary_data_size": size})
    text = json.dumps({"inputs": [described | {"data": None}]}).encode()
    headers = {"Inference-Header-Content-Length": str(len(text))}
    response = api.post(f"/v2/models/{model['id']}/infer", content=text + data, headers=headers)
    assert complaint in error(response, 400)


def test_every_refusal_has_the_protocols_shape(api, model):
    route = f"/v2/models/{model['id']}/infer"
    assert "no model 'absent'" in error(api.get("/v2/models/absent"), 404)
    assert "no route" in error(api.get("/v2/repository/index"), 404)
    assert "no route" in error(api.get(route), 405)
    assert "JSON" in error(api.post(route, content=LOANS.read_bytes()), 400)
    headers = {"Inference-Header-Content-Length": "99"}
    assert "bytes of JSON" in error(api.post(route, content=b"{}", headers=headers), 400)
    assert "at most" in error(api.post(route, json={"inputs": [tensor([], shape=[10**12])]}), 413)
    assert "may not call" in error(api.get("/v2", headers={"Origin": "http://localhost:1"}), 403)


def test_keys(serve):
    key = "a key that is long enough"
    server = serve(admin_key=key, workers=0)
    refusal = server.api.get("/v2")
    assert "Send a key" in error(refusal, 401) and refusal.headers["www-authenticate"] == "Bearer"
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        assert not client.is_server_live()
        assert client.is_server_live(headers={"Authorization": f"Bearer {key}"})
