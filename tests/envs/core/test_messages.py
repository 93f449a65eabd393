"""Errors keep their template and arguments, wherever they travel."""

import pickle

import pytest

from griddojo.core.errors import IllegalActionError, InputError, Message, reason
from griddojo.files.versions import NewerVersionError, check_version


def test_an_error_is_its_template_filled_in():
    error = InputError("Move {number} is on {cell!r}.", number=3, cell="h8")
    assert str(error) == "Move 3 is on 'h8'."
    assert error.message.template == "Move {number} is on {cell!r}."
    assert error.message.arguments == {"number": 3, "cell": "h8"}


def test_braces_are_text_in_a_plain_error_and_in_arguments():
    plain = InputError("any {text}")
    assert str(plain) == "any {text}"
    assert str(InputError("{path}: {cause}", path="{0}.sgf", cause=plain)) == "{0}.sgf: any {text}"


def test_a_nested_error_survives_pickling_whatever_its_arguments():
    values = [lambda: 0]
    cause = InputError("{value!r} is wrong, {count:,} times.", value=values, count=1000)
    error = IllegalActionError("{path}: {cause}", path="a.txt", cause=cause)
    values.clear()
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (IllegalActionError, str(error))
    inner = copy.message.arguments["cause"]
    assert isinstance(inner, Message)
    assert inner.template.format(**inner.arguments) == str(cause)


def test_the_reason_of_a_system_error_is_its_bare_cause():
    assert reason(OSError(13, "Permission denied", "a.txt")) == "Permission denied"
    assert reason(InputError("{a}!", a=1)).template == "{a}!"


@pytest.mark.parametrize("found", [None, 0, True, "1", 1.0])
def test_a_version_is_a_whole_number(found):
    with pytest.raises(InputError, match="whole number from 1"):
        check_version(found, 2)


def test_only_a_later_version_is_newer():
    assert [check_version(found, 2) for found in (1, 2)] == [1, 2]
    with pytest.raises(NewerVersionError, match="version, 3, and this release reads up to 2"):
        check_version(3, 2)
