"""Any text arrives byte for byte, as real Terraform evaluates it."""

import base64
import json
import random

import pytest
import yaml
from cdktf import Fn, TerraformVariable
from constructs import Construct

from constructs_lib import ClusterStack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression

PIECES = [
    *"$%{}\"'\\\n\r\t #:-~`|>&*!,[]aé漢😀\x00\x08\x0c\x1b\x7f\x85\u2028\ufeff",
    *["${", "%{", "$${", "%%{", "$$", "${HOME}", "${A:-b}", "%{http_code}", "\r\n", "\\n", "~}"],
    *["1e3", "no", "y", "null", "0x1F", "//", "---", "\\u0041"],
]
DEFERRED = 'say "hi": ${x}\n#\\ %{'


def samples(seed, token):
    """Pairs of what we give and what must arrive."""
    chooser = random.Random(seed)
    yield from ((piece, piece) for piece in PIECES)
    for index in range(300):
        # Half are mixed with tokens.
        pool = PIECES + [token] * (10 if index % 2 else 0)
        given = "".join(chooser.choices(pool, k=chooser.randint(1, 10)))
        yield given, given.replace(token, DEFERRED)


@pytest.mark.slow
def test_text_arrives_by_every_route(project):
    app = project.app()
    stack = ClusterStack(app, "text")
    token = TerraformVariable(stack, "deferred", type="string").string_value
    scope = ModuleScope(Construct(stack, "m"))
    given, expected = map(list, zip(*samples(7, token), strict=True))
    scope.output("attribute", given)
    scope.output("key", [{text: 1} for text in given])
    scope.output(
        "function", [Fn.base64encode(scope.local(f"l{n}", t)) for n, t in enumerate(given)]
    )
    scope.output("file", [scope.file(f"{n}.txt", text) for n, text in enumerate(given)])
    scope.output("json", scope.data_file("all.json", given))
    scope.output("yaml", scope.data_file("all.yaml", given))
    app.synth()

    found = project.terraform("text", TF_VAR_deferred=DEFERRED).init().apply().outputs()

    assert found["attribute"] == expected
    assert [next(iter(entry)) for entry in found["key"]] == expected
    assert [base64.b64decode(each).decode() for each in found["function"]] == expected
    assert found["file"] == expected
    assert json.loads(found["json"]) == expected
    assert yaml.safe_load(found["yaml"]) == expected


@pytest.mark.slow
def test_number_tokens_keep_their_type_in_data_files(project):
    app = project.app()
    stack = ClusterStack(app, "text")
    port = TerraformVariable(stack, "port", type="number", default=6443).number_value
    scope = ModuleScope(Construct(stack, "m"))
    scope.output("data", scope.data_file("a.yaml", [port, str(port), f"host:{port}"]))
    app.synth()

    found = project.terraform("text").init().apply().outputs()

    assert yaml.safe_load(found["data"]) == [6443, "6443", "host:6443"]


def test_a_file_without_tokens_is_stored_as_it_is_and_one_with_them_names_each(project):
    app = project.app()
    stack = ClusterStack(app, "text")
    address = TerraformVariable(stack, "address").string_value
    scope = ModuleScope(Construct(stack, "m"))
    scope.file("plain.sh", 'echo "${HOME}"\n')
    scope.file("joined.sh", f'curl "{address}" ${{HOME}}\n')
    app.synth()

    assert project.files("text") == {
        "m/plain.sh": 'echo "${HOME}"\n',
        "m/joined.sh": 'curl "${var_address}" $${HOME}\n',
    }


def test_an_expression_that_cdktf_would_garble_is_refused():
    with pytest.raises(ValueError, match="closing brace"):
        Expression("merge({a = 1}, ${TfToken[TOKEN.0]})")
