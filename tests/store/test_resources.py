import pytest

from pukeko.errors import Conflict, NotFound
from pukeko.store.deletion import delete_resource
from pukeko.store.records import Content, Filters, NewResource, Window
from tests.store.drafts import make, point, submit

AWKWARD = "'); DROP TABLE resources; -- %_\\ 鳥"


def listed(store, kind="dataset", **filters):
    return [item.id for item in store.resources.page(kind, Filters(**filters), Window()).items]


def test_pages_run_newest_first_and_are_not_shifted_by_newcomers(store):
    made = [make(store).id for _ in range(5)]
    first = store.resources.page("dataset", Filters(), Window(3))
    make(store)
    second = store.resources.page("dataset", Filters(), Window(3, first.next))
    assert [item.id for item in first.items + second.items] == made[::-1]
    assert second.next is None


def test_filters_match_whole_values_and_combine(store):
    dataset = make(store, name=AWKWARD, tags=["a", AWKWARD])
    make(store, name="other", tags=["a"])
    model, queued = make(store, "model", sources=[dataset.id]), submit(store, [dataset.id])
    assert listed(store, name=AWKWARD) == listed(store, tag=AWKWARD) == [dataset.id]
    assert listed(store, name="%") == listed(store, name="other", tag=AWKWARD) == []
    assert listed(store, "model", dataset=dataset.id) == [queued.id, model.id]
    assert listed(store, "model", dataset=dataset.id, status="queued") == [queued.id]


def test_fields_keep_any_text_and_every_digit(store):
    fields = {"values": ["nul\0", AWKWARD, "🐦"], "mean": 0.1 + 0.2, "seed": 2**63 - 1}
    (dataset,) = store.resources.create([NewResource("dataset", Content(fields))])
    assert store.resources.get("dataset", dataset.id).fields == fields


@pytest.mark.parametrize("wanted", ["ds_none", "\0", AWKWARD])
def test_an_unknown_id_is_not_found(store, wanted):
    with pytest.raises(NotFound):
        store.resources.get("model", wanted)


def test_a_dataset_is_needed_only_by_unfinished_work(store):
    dataset = make(store)
    finished, queued = make(store, "model", sources=[dataset.id]), submit(store, [dataset.id])
    with pytest.raises(Conflict, match=queued.id):
        delete_resource(store, "dataset", dataset.id, cascade=False)
    delete_resource(store, "dataset", dataset.id, cascade=True)
    statuses = [store.resources.get("model", model.id).status for model in (finished, queued)]
    assert statuses == ["succeeded", "cancelled"]
    with pytest.raises(NotFound, match="just been deleted"):
        submit(store, [dataset.id])


def test_a_model_is_needed_by_its_aliases_and_later_evaluations(store):
    model = make(store, "model", parts=[NewResource("evaluation", Content())])
    later = make(store, "evaluation", sources=[model.id])
    point(store, model)
    with pytest.raises(Conflict, match=f"'live'.*{later.id}"):
        delete_resource(store, "model", "live", cascade=False)
    assert len(listed(store, "evaluation")) == 2
    delete_resource(store, "model", model.id, cascade=True)
    assert (listed(store, "evaluation"), store.aliases.all()) == ([], [])
