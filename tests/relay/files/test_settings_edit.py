import json
import traceback

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from relay.files import json_edit, yaml_edit

STOP = ("hooks", "Stop")
ITEM = {"command": "x"}

# Each file, and what it is after one append.
JSON = {
    "{}\n": '{\n  "hooks": {\n    "Stop": [\n      {\n        "command": "x"\n      }\n    ]\n  }\n}\n',
    '{"a":1}': '{"a":1, "hooks": {"Stop": [{"command": "x"}]}}',
    '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t1 // mine, ]\n\t\t]\n\t}\n}': (
        '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t1, // mine, ]\n\t\t\t{\n\t\t\t\t"command": "x"\n\t\t\t}\n\t\t]\n\t}\n}'
    ),
    "{hooks: {'Stop': ['//', /* , */],},}": """{hooks: {'Stop': ['//', {"command": "x"}, /* , */],},}""",
}
YAML = {
    "# only this\n": "# only this\nhooks:\n  Stop:\n    - command: x\n",
    "hooks: {}  # none\nb: 1": "hooks:  # none\n  Stop:\n    - command: x\nb: 1",
    "a:\n    b:\n    - 1\n# end\n": "a:\n    b:\n    - 1\n# end\nhooks:\n    Stop:\n    - command: x\n",
    "hooks:\n  Stop:\n  - a: 1\n    # b: 2\n\n# next\nc: 1\n": (
        "hooks:\n  Stop:\n  - a: 1\n    # b: 2\n  - command: x\n\n# next\nc: 1\n"
    ),
    "hooks: {Stop: [a]}\n": 'hooks: {Stop: [a, {"command": "x"}]}\n',
}
ODD_JSON = [
    "{ }",
    "{\n}\n",
    "// top\n{\n  // nothing yet\n}\n// end",
    '{ /* a */ "hooks" /* b */ : { /* c */ } }',
    '{\n  "a": NaN,  \n\n  "hooks": {"Stop": [ ]},\n  /* b\n  */\n\n}',
    '{ "a": 1\n, "ho\\u006fks": {\n"Stop": [1 , ]}\n}',
]
ODD_YAML = [
    "{}\n",
    "---\na: 1\n...\n",
    "---\n# nothing\n",
    "hooks:   { }\n",
    "hooks: {Stop: []}\n",
    "a: &a [1]\nhooks:\n  Stop:\n    - *a\nb: .nan\n",
    "hooks:\n  Stop:\n    - |+\n      # text\n\n  note: >\n    text\n\nb: 1\n",
    "hooks:\n  Stop: [\n    a,  # mine\n    b\n  ]\n",
    "'hooks':  # a\n  # b\n  Stop:\n    -\n      # c\n      - 1\n    -\nb: 😀\n",
]
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a \n\"'\\#/*,:-[]{}中😀", max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "on", "b c"]), inner),
    max_leaves=4,
)
EVENTS = st.sampled_from(["Stop", "Other", "on"])
SETTINGS = st.fixed_dictionaries(
    {}, optional={"a": DATA, "hooks": st.dictionaries(EVENTS, st.lists(DATA, max_size=2)), "z": DATA}
)


@st.composite
def files(draw):
    editor = draw(st.sampled_from([json_edit, yaml_edit]))
    if draw(st.booleans()):
        text = draw(st.sampled_from([*JSON, *ODD_JSON] if editor is json_edit else [*YAML, *ODD_YAML]))
    elif editor is json_edit:
        lines = json.dumps(draw(SETTINGS), indent=draw(st.sampled_from([None, 0, 2, 4, "\t"]))).split("\n")
        ends = st.sampled_from(["", "", " ", "\n", " // a, ]", " /* b */", "\n  // c"])
        text = "".join(line + draw(ends) + "\n" for line in lines)
    else:
        flow, indent = draw(st.sampled_from([False, False, None, True])), draw(st.sampled_from([2, 4]))
        lines = yaml.safe_dump(draw(SETTINGS), default_flow_style=flow, indent=indent, width=999).splitlines()
        ends = st.sampled_from(["", "", "\n", "  # a, ]", "\n# b", "\n      # c"])
        text = "".join(line + ("" if line.endswith("\\") else draw(ends)) + "\n" for line in lines)
    text = text.removesuffix(draw(st.sampled_from(["", "\n"])))
    return editor, draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@pytest.mark.slow
@settings(max_examples=300)
@given(files(), st.lists(st.tuples(EVENTS, DATA), min_size=1, max_size=3), st.booleans())
def test_removing_what_was_appended_gives_back_the_file(file, additions, oldest_first):
    editor, original = file
    text, before = original, editor.parse(original)
    for event, item in additions:
        text = editor.append(text, ("hooks", event), item)
    theirs = before.get("hooks", {})
    for event, _ in additions:
        last = len(editor.parse(text)["hooks"][event]) - 1
        text = editor.remove(text, ("hooks", event), len(theirs.get(event, [])) if oldest_first else last)
    for event in sorted({event for event, _ in additions} - set(theirs)):
        text = editor.remove(text, ("hooks", event))
    assert (text if "hooks" in before else editor.remove(text, ("hooks",))) == original


@pytest.mark.parametrize(("bom", "eol"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("editor", "before", "after"),
    [(editor, *pair) for editor, pairs in ((json_edit, JSON), (yaml_edit, YAML)) for pair in pairs.items()],
)
def test_an_entry_follows_the_style_of_the_file(editor, before, after, bom, eol):
    assert editor.append(bom + before.replace("\n", eol), STOP, ITEM) == bom + after.replace("\n", eol)


@pytest.mark.parametrize(
    ("editor", "text"),
    [(json_edit, text) for text in ("", " \n", '{"hooks": null}', '{"hooks": {"Stop": null}}')]
    + [(yaml_edit, text) for text in ("", "null\n", "hooks:", "hooks: ~ # a\n", "hooks:\n  Stop:\n", "{hooks: null}")],
)
def test_blank_and_null_count_as_empty(editor, text):
    assert editor.parse(editor.append(text, STOP, ITEM)) == {"hooks": {"Stop": [ITEM]}}


@pytest.mark.parametrize(
    ("editor", "before", "after"),
    [
        (json_edit, '{"a": [1, 2]}', '{"a": [2]}'),
        (json_edit, '{"a": [\n  // a\n  1, // b\n  2\n]}', '{"a": [\n  // a\n  // b\n  2\n]}'),
        (json_edit, '{"a": [\n  {\n    "b": 1 // a\n  },\n  2\n]}', '{"a": [\n  // a\n  2\n]}'),
        (json_edit, '{"a": [ // a\n  1]}', '{"a": [ // a\n  ]}'),
        (yaml_edit, "a:\n# a\n- b: '#'  # b\n  # c\n  c: 1\n- 2\n", "a:\n# a\n# b\n# c\n- 2\n"),
        (yaml_edit, "a:  # a\n  # b\n  - 1\nb: 1\n", "a: []  # a\n  # b\nb: 1\n"),
    ],
)
def test_the_users_entries_and_comments_stay(editor, before, after):
    assert editor.remove(before, ("a",), 0) == after


@pytest.mark.parametrize(
    ("editor", "text", "reason"),
    [
        (json_edit, '{\n"key": secret}', "line 2 is not valid JSON"),
        (json_edit, '["secret"]', "not a mapping"),
        (json_edit, '{"hooks": {}, "hooks": {}}', "twice"),
        (json_edit, '{"hooks": {"Stop": "secret"}}', "Stop is not a list"),
        (yaml_edit, "a: 1\nkey: *secret\n", "line 2 is not valid YAML"),
        (yaml_edit, "a: 1\nkey: !!int secret\n", "line 2 is not valid YAML"),
        (yaml_edit, "a: 1\nkey: secret\0\n", "line 2 is not valid YAML"),
        (yaml_edit, "a: 1\n---\nb: secret\n", "line 2 starts a second document"),
        (yaml_edit, "hooks: []\n", "hooks is not a mapping"),
        (yaml_edit, "hooks: {}\nhooks: {}\n", "twice"),
        (yaml_edit, "a: &a {Stop: [1]}\nhooks: *a\n", "anchor"),
        (yaml_edit, "hooks: &a\n  Stop: [1]\nb: *a\n", "other settings"),
        (yaml_edit, "a: |\n  a line break here would change the text", "other settings"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused_without_quoting_it(editor, text, reason):
    with pytest.raises(ValueError, match=reason) as refusal:
        editor.append(text, STOP, ITEM)
    assert "secret" not in "".join(traceback.format_exception(refusal.value))
    with pytest.raises(ValueError):
        editor.remove(text, STOP, 0)


@pytest.mark.parametrize("editor", [json_edit, yaml_edit])
@pytest.mark.parametrize(("keys", "index"), [(("a",), 1), (("a",), -1), (("b",), None), (("a", "b"), None)])
def test_removing_what_is_not_there_is_refused(editor, keys, index):
    with pytest.raises(ValueError, match="there is no"):
        editor.remove('{"a": [1]}', keys, index)
