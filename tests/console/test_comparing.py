"""Comparisons and experiments show one result, and say what has changed beneath them."""

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import rankdata

from tests.serving import ROOT


@pytest.fixture(scope="module")
def rival(api, loans):
    return api.train(loans, "zero_r", name="a_very_long_name_" * 8)


def test_a_link_says_what_of_it_is_gone(console, api, tree, rival):
    console.expected_failures = (404,)
    test = api.upload()
    api.delete(f"/v1/datasets/{test['id']}")
    console.visit(
        f"/compare?models={tree['id']},,mod_gone,{rival['id']},{tree['id']}&dataset={test['id']}"
    )
    expect(console.main.locator(".warning").first).to_contain_text("from their own evaluations")
    expect(console.main.locator(".notice")).to_contain_text("no longer here: 1 model")
    assert len(console.rows("Ranking")) == 2

    console.visit("/compare?models=,")
    expect(console.main).to_contain_text("Nothing to compare yet")


def test_models_of_different_targets_lead_to_a_comparison_that_fits_a_phone(
    browse, shared_server, api, loans, tree, rival
):
    other = api.train(loans, target="housing", name="homes", evaluation=None)
    console = browse(shared_server, viewport={"width": 390, "height": 800})
    console.visit(f"/compare?models={tree['id']},{other['id']},{rival['id']}")
    expect(console.main).to_contain_text("“homes” predicts “housing”")
    console.follow("Compare these 2")
    verdict = console.main.get_by_role("cell", name="Significant").bounding_box()
    assert verdict["x"] + verdict["width"] <= 390
    assert "mod_" not in console.main.inner_text()


def test_an_experiment_has_one_order_which_survives_deletions(console, api):
    samples = ROOT / "service" / "pukeko" / "console" / "samples"
    datasets = [api.upload(samples / f"{name}.csv") for name in ("loans", "birds", "rents")]
    body = {
        "datasets": [dataset["id"] for dataset in datasets],
        "learners": [{"algorithm": name} for name in ("zero_r", "stump", "knn", "cart")],
        "protocol": {"method": "holdout"},
    }
    route = f"/experiments/{api.finish('/v1/experiments', body)['id']}"
    cells = api.read(f"/v1{route}/cells")["items"]

    def shown():
        console.settle()
        order = [row[0] for row in console.rows("Ranking")]
        assert console.card("Each learner").locator("th").all_inner_texts()[1:] == order
        drawn = console.card("Critical differences").locator(".mark-text text").all_text_contents()
        assert [label.split()[0] for label in drawn if label.split()[0] in order] == order
        *lines, ranks = grid = console.rows("Cells")
        scores = [
            [float(cell.strip("%").replace("−", "-")) for cell in line[1:]]
            for line in lines
            if "–" not in line
        ]
        assert [float(rank) for rank in ranks[1:]] == pytest.approx(
            rankdata(-np.array(scores), axis=1).mean(axis=0), abs=1e-3
        )
        assert ranks[1:] == sorted(ranks[1:])
        return order, grid

    console.visit(route)
    order, grid = shown()
    api.delete(f"/v1/evaluations/{cells[1]['evaluation']}?cascade=true")
    api.delete(f"/v1/datasets/{datasets[1]['id']}")
    console.visit(route)
    grid[1][0] = "birds.csv (deleted)"
    assert shown() == (order, grid)

    console.field("Metric").select_option("kappa")
    expect(console.card("Each learner")).to_contain_text("Kappa")
    order, grid = shown()
    assert grid[0][1 + order.index("cart")] == f"{cells[3]['metrics']['kappa']:.3f}"
