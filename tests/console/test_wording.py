"""What the server says to programs is said in the console's words, with names and a way out."""

import ast
import re

from playwright.sync_api import expect

from tests.serving import ROOT, problem, training

SOURCE = ROOT / "service" / "pukeko"
API_WORDS = re.compile(
    r"'[a-z_]+'|\"[a-z_]+\"|\?\w+=|/v1|PUKEKO_|cross_validation|\b(null|route|mod_|ds_)"
)
# Whatever is said in these is for a program, or for whoever runs the server.
NOT_FOR_THE_CONSOLE = (
    *("api/", "cli/", "client/", "settings.py", "jobs/database_link.py", "learners/registry.py"),
    *("evaluation/outside.py", "serving/tensors.py"),
    # These speak of what a file holds.
    *("export/networks/", "io/formats/records.py", "monitoring/outcomes.py"),
)
# No form can send what these refuse.
NEVER_PROVOKED = (
    *("'dataset' tests models", "'target' is for networks", "'baseline' is", "'assignment' has"),
    *("'bins' is", "'columns'", "Under 'strict'"),
)
USERS_WORD = "'w0rd'"
IN_WORDS = """async (messages) => {
    const { inWords } = await import("./console/lib/wording.js");
    return messages.map((message) => inWords(message));
}"""


def sentences_in(path):
    """Its strings that read as sentences, other than documentation, with their values made up."""
    nodes, passed = list(ast.walk(ast.parse(path.read_text(encoding="utf-8")))), set()
    for node in nodes:
        if isinstance(node, ast.Expr):
            passed.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            passed.update(node.values)
        elif isinstance(node, ast.keyword) and node.arg == "description":
            passed.update(ast.walk(node))
    for node in set(nodes) - passed:
        if isinstance(node, ast.JoinedStr | ast.Constant):
            text = "".join(map(filled_in, getattr(node, "values", [node])))
            if re.search(r"[a-z] [a-z].* .*\.\s*$", text):
                yield text


def filled_in(part):
    if isinstance(part, ast.Constant):
        return str(part.value)
    return USERS_WORD if ast.unparse(part.value).startswith(("quoted(", "listed(")) else "7"


def test_every_message_loses_the_words_of_the_api_and_keeps_those_of_the_user(console):
    said = sorted(
        text
        for path in SOURCE.rglob("*.py")
        if not path.relative_to(SOURCE).as_posix().startswith(NOT_FOR_THE_CONSOLE)
        for text in sentences_in(path)
        if not any(words in text for words in NEVER_PROVOKED)
    )
    assert sum(bool(API_WORDS.search(text)) for text in said) > 50
    console.visit("/compare")
    shown = dict(zip(said, console.page.evaluate(IN_WORDS, said), strict=True))
    left = [text for text in shown.values() if API_WORDS.search(text)]
    assert left == [], "Reword these in console/lib/wording.js."
    assert [
        new for old, new in shown.items() if new.count(USERS_WORD) < old.count(USERS_WORD)
    ] == []


def test_a_validators_findings_name_the_forms_fields(console, api, loans):
    rising = {"algorithm": "tuned", "space": {"min_leaf": {"low": 5, "high": 2}}}
    bodies = [
        training(loans, {"algorithm": "bagging", "base": {"algorithm": "c45", "min_leaf": 0}}),
        training(loans, evaluation={"method": "holdout", "test": 1}),
        training(loans, tags=["tag"] * 51),
        training(loans, name="a\tb"),
        training(loans, {"algorithm": "voting", "weights": [0, 0, 0]}),
        training(loans, rising),
    ]
    said = [problem(api.post("/v1/models", json=body), 422) for body in bodies]
    console.visit("/compare")
    assert console.page.evaluate(IN_WORDS, said) == [
        "“Min leaf”: it must be greater than 0.",
        "“Test”: it must be less than 1.",
        "“Tags”: it takes at most 50, and has 51.",
        "“Name”: it holds a character that is not allowed there.",
        "“Learner”: “Weights” are all 0. Give some member a vote.",
        "“Min leaf”: A range must rise, and to be spread by ratio must start above 0.",
    ]


def test_deleting_what_work_needs_names_that_work_and_offers_a_way_on(console, api, tmp_path):
    console.expected_failures = (409,)
    dataset = api.upload(name="needed")
    model = api.queue(
        dataset, {"algorithm": "unruly", "gate": str(tmp_path / "never")}, name="slow"
    )
    console.visit(f"/datasets/{dataset['id']}")
    console.press("Delete")
    console.press("Delete", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_have_text(
        "The dataset “needed” is needed by the unfinished model “slow”. "
        "Deleting it anyway cancels that work."
    )
    console.field("Delete it anyway").check()
    console.press("Delete", console.dialog)
    assert api.ended(model)["status"] == "cancelled"
