"""Short ways to read a file's content."""

from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest

from pukeko.errors import InvalidInput
from pukeko.io import Limits, ReadOptions, read_file


def read(content, limits=None, **options):
    with NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return read_file(Path(file.name), ReadOptions(**options), Limits(**limits or {}))


def columns(dataset):
    """{name: values}, as the API would list them."""
    return {
        column.name: [column.to_json(cell) for cell in cells[:].tolist()]
        for column, cells in zip(dataset.columns, dataset.cells, strict=True)
    }


def table(content, **options):
    return columns(read(content, **options).dataset)


def warnings(result):
    return {notice.code: notice.message for notice in result.notices}


def refusal(content, **options):
    with pytest.raises(InvalidInput) as caught:
        read(content, **options)
    return caught.value.detail
