"""JSON for the stand-in's script. Tests start it thousands of times, and importing `json` would double each start."""

from _json import encode_basestring_ascii, make_scanner

_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class _Options:
    strict, parse_int, parse_float, parse_constant = True, int, float, float
    array_hook = object_hook = object_pairs_hook = None


def loads(text):
    return make_scanner(_Options)(text, 0)[0]


def dumps(value, margin="\n"):
    """As `json.dumps(value, indent=2)`."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if not (value and isinstance(value, dict | list)):
        return _WORDS.get(repr(value), repr(value))
    inner = margin + "  "
    if isinstance(value, list):
        return "[" + ",".join(inner + dumps(one, inner) for one in value) + margin + "]"
    return "{" + ",".join(f"{inner}{dumps(key)}: {dumps(one, inner)}" for key, one in value.items()) + margin + "}"
