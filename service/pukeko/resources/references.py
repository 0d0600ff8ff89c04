"""A model's reference, made late for one that was trained before models had them."""

from contextlib import suppress

from pukeko.errors import InvalidInput, NotFound
from pukeko.evaluation.outside import read_test_set
from pukeko.monitoring.summarizing import summarize
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository
from pukeko.table import Table


def ensure_reference(model_id: str, repository: Repository) -> None:
    """Make it from the model's dataset. If that is not on this server, the model has none."""
    dataset = repository.finished(ModelBrief, model_id).dataset
    if dataset is None or repository.reference(model_id) is not None:
        return
    with suppress(NotFound, InvalidInput):
        model = repository.model(model_id)
        rows = read_test_set(model.schema, repository.dataset(dataset), None)
        reference = summarize(Table(model.schema, rows.x, rows.y, rows.weights), model)
        repository.store.blobs.add(model_id, "reference", reference.model_dump_json().encode())
