"""The console reads nothing for itself: what it shows is the server's reading."""

import re

from playwright.sync_api import expect

SOIL = "soil;depth;ok\n" + "clay;1.250;y\nsand;900;n\nclay;35,5;n\nsand;2.000;n\n" * 5
DROP_ALL = """files => {
    const dataTransfer = new DataTransfer();
    for (const name in files) dataTransfer.items.add(new File([files[name]], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def test_a_test_row_is_tried_as_the_model_read_it(console, api):
    model = api.train(api.upload(SOIL), evaluation=None)
    test = api.upload("SOIL,depth,ok\nCLAY,1.250,y\nSAND,900,n\n")
    evaluation = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": test["id"]})
    console.visit(f"/evaluations/{evaluation['id']}")
    console.press("1 of y predicted y")
    console.follow("Try it")
    expect(console.field("soil")).to_have_value("clay")
    expect(console.field("depth")).to_have_value("1250")
    expect(console.main.locator(".verdict")).to_have_text("oky")

    console.field("soil").fill("peat")
    expect(console.card("The answer").locator(".warning")).to_contain_text("'peat'")


def test_a_predicted_dataset_leads_with_its_warnings(console, api):
    model = api.train(api.upload(SOIL), evaluation=None)
    misspelt = api.upload("soil,dpeth\nclay,1250\n")
    console.visit(f"/models/{model['id']}/score")
    console.field("Or a dataset that is here").select_option(misspelt["id"])
    console.press("Predict")
    assert console.rows("Answers")
    expect(console.main.locator(".warning")).to_contain_text("Was 'dpeth' meant to be 'depth'?")
    console.press("Export")
    expect(console.dialog).to_contain_text("Was 'dpeth' meant to be 'depth'?")


def test_several_files_are_each_added_or_refused(console, api):
    console.expected_failures = (422,)
    console.visit("/")
    console.page.evaluate(
        DROP_ALL, {"one of 3.csv": SOIL, "two of 3.csv": "", "last of 3.csv": SOIL}
    )
    expect(console.main.locator(".uploads li")).to_have_text(
        [
            re.compile("^one of 3.csv was added: 20 rows"),
            re.compile("^two of 3.csv was not added.*empty"),
            re.compile("^last of 3.csv was added: 20 rows"),
        ]
    )
    added = [each["name"] for each in api.read("/v1/datasets", q="of 3.csv")["items"]]
    assert added == ["last of 3.csv", "one of 3.csv"]


def test_a_file_keeps_the_quotes_in_its_name(console):
    console.visit("/")
    console.drop('The "final" <2>.csv', "a,b\n1,x\n2,y\n")
    expect(console.main.locator("h1")).to_have_text('The "final" <2>.csv')


def test_relevance_takes_a_numeric_target(console, api, loans):
    console.visit(f"/datasets/{loans['id']}/relevance?target=amount")
    scores = api.read(f"/v1/datasets/{loans['id']}/attributes", target="amount")["items"]
    best = max(scores, key=lambda score: score["gain"])
    expect(console.main.locator(".bars li").first).to_have_text(f"{best['name']}{best['gain']:.3f}")
    expect(console.main).to_contain_text("telling its 4 ranges apart: up to")


def test_an_upload_takes_several_words_for_missing_and_is_corrected_from_its_text(console, api):
    text = "version;price;day\n1.1;1.250;01/02/2024\n1.10;-1;03/04/2024\n1.2;2,5;gone\n1.3;9;-9\n"
    console.visit("/")
    console.main.get_by_text("Reading options").click()
    console.field("Words for a missing value").fill("gone\n-9")
    file = {"name": "parts.csv", "mimeType": "text/csv", "buffer": text.encode()}
    console.main.locator("[type=file]").set_input_files(file)
    uploaded = console.arrive("ds")

    console.field("Type of version").select_option("nominal")
    console.card("price").get_by_text("Reading", exact=True).click()
    console.card("price").get_by_label("Words for a missing value").fill("-1")
    console.main.get_by_text("Reading options for all columns").click()
    console.field("Dates").last.select_option("false")
    console.press("Make a corrected copy")
    expect(console.main).to_contain_text("Made from another dataset")
    assert (corrected := console.arrive("ds")) != uploaded
    assert [list(row.values()) for row in api.read(f"/v1/datasets/{corrected}/rows")["items"]] == [
        ["1.1", 1250, "2024-01-02"],
        ["1.10", None, "2024-03-04"],
        ["1.2", 2.5, None],
        ["1.3", 9, None],
    ]
