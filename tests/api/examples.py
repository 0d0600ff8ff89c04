"""Running the examples of the OpenAPI document."""

import json
import re


class Examples:
    """Calls an operation with its example, and with real ids in place of `ds_…` and `mod_…`."""

    def __init__(self, api):
        self.api = api
        self.operations = {
            operation["operationId"]: (method.upper(), path, operation)
            for path, methods in api.read("/openapi.json")["paths"].items()
            for method, operation in methods.items()
        }
        # By the kind of resource, or by operation where that needs a special one.
        self.ids = ids = {"datasets": "", "models": "", "rival": ""}
        ids["datasets"] = self._made_by("upload_dataset")
        model, dataset = self.call("train_model").json(), {"id": ids["datasets"]}
        ids |= {"models": model["id"], "jobs": model["job"]}
        ids["rival"] = ids["delete_model"] = api.train(dataset, "naive_bayes")["id"]
        ids["get_residuals"] = api.train(dataset, "cart", target="income")["evaluation"]
        ids["get_training_curve"] = api.train(dataset, "mlp", evaluation=None)["id"]
        ids["query_network"] = self._made_by("import_model")
        ids["evaluations"] = self._made_by("evaluate_model")
        ids["experiments"] = self._made_by("run_experiment")
        ids["sweeps"] = self._made_by("run_sweep")
        ids["keys"] = self._made_by("create_key")

    def id_for(self, name):
        return self.ids.get(name) or self.ids[self.operations[name][1].split("/")[2]]

    def call(self, name):
        method, path, operation = self.operations[name]
        given = {"path": {}, "query": {}}
        for parameter in operation.get("parameters", ()):
            if "example" in parameter:
                given[parameter["in"]][parameter["name"]] = parameter["example"]
        path = re.sub(r"{(\w+)}", lambda gap: given["path"].get(gap[1]) or self.id_for(name), path)
        url, request = path.replace("mod_…", self.ids["models"]), {"params": given["query"]}
        if "requestBody" in operation:
            content = operation["requestBody"]["content"]
            (media_type,) = (kind for kind in content if "example" in content[kind])
            body = content[media_type]["example"]
            body = body if isinstance(body, str) else self._with_ids(body)
            request |= {"content": body, "headers": {"Content-Type": media_type}}
        return self.api.request(method, url, **request)

    def _made_by(self, name):
        return self.call(name).raise_for_status().json()["id"]

    def _with_ids(self, body):
        text = json.dumps(body, ensure_ascii=False).replace("ds_…", self.ids["datasets"])
        return text.replace("mod_…", self.ids["models"], 1).replace("mod_…", self.ids["rival"])
