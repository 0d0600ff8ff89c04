"""A process that has read a file must be able to exit: Arrow's threads get no Python memory."""

import pyarrow as pa
import pyarrow.csv

from pukeko.io import read_file
from tests.serving import LOANS


def test_the_threaded_reader_is_given_arrows_own_memory(monkeypatch):
    given, read_csv = [], pyarrow.csv.read_csv

    def spy(source, *options):
        given.append(source)
        return read_csv(source, *options)

    monkeypatch.setattr(pyarrow.csv, "read_csv", spy)
    read_file(LOANS)
    # A buffer over Python's bytes cannot be written to.
    assert not pa.py_buffer(b"a").is_mutable and [source.is_mutable for source in given] == [True]
