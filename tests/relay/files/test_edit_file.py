"""Reading, changing and swapping a file that another program writes meanwhile."""

import pytest

from relay.files.errors import FileChanged
from relay.files.safe_write import edit_file, replace_file
from relay.files.signature import signature


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "MEMORY.md").write_bytes(b"old\n")
    return path


def append(path):
    path.write_bytes(path.read_bytes() + b"theirs\n")


def with_block(file):
    return b"block\n" + file.content.removeprefix(b"block\n")


def append_and_swap(path, before, after):
    if b"theirs" not in before:
        append(path)
    replace_file(path, before, after)


def swap_and_append(path, before, after):
    replace_file(path, before, after)
    append(path)


def test_an_edit_starts_over_from_what_someone_else_wrote(path):
    assert edit_file(path, with_block, swap=append_and_swap) == (True, signature(path))
    assert path.read_bytes() == b"block\nold\ntheirs\n"


def test_an_edit_that_runs_out_of_attempts_writes_nothing(path):
    with pytest.raises(FileChanged):
        edit_file(path, with_block, swap=append_and_swap, attempts=1)
    assert path.read_bytes() == b"old\ntheirs\n"


def test_a_write_right_after_ours_leaves_no_signature_unless_it_was_read(path):
    assert edit_file(path, with_block, swap=swap_and_append) == (True, ())
    path.write_bytes(b"old\n")
    assert edit_file(path, with_block, swap=swap_and_append, repeat=True) == (False, signature(path))


@pytest.mark.parametrize(("after", "temp_stays"), [(None, True), (b"old\n", False)])
def test_no_change_is_no_write(path, after, temp_stays):
    (temp := path.with_name(".MEMORY.md.sayonce")).touch()
    before = signature(path)
    assert edit_file(path, lambda file: after) == (False, before if after else ())
    assert (signature(path), temp.exists()) == (before, temp_stays)
