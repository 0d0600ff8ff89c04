"""Whatever its bytes, a file is read or refused, and what is read can be kept and shown."""

import gzip
import random
from pathlib import Path

import pytest

from pukeko.errors import InvalidInput, TooLarge
from pukeko.io.as_written import text_of
from pukeko.io.storage import load_dataset
from pukeko.io.writers import write_dataset
from pukeko.table.profile import ColumnProfile, profile
from tests.io.reading import columns, read
from tests.io.storing import dumped

FILES = Path(__file__).parent / "files"
SAMPLES = sorted(path.name for path in FILES.glob("[!.]*") if path.name != "expected.json")
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"'{}[],;\t\n\r\\%@?:=-. \0\xff\xc3"),
    *(b"1e999", b"9" * 30, b"@data\n", b"sep=", b"\xef\xbb\xbf", b"\xe2\x80\xa8", b"\xc2\xb2"),
]


def mangled(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 5, 40, len(data)])
        elsewhere = data[rng.randint(0, len(data)) :][:30]
        data = data[:start] + rng.choice([b"", elsewhere, *rng.sample(SPLINTERS, 3)]) + data[end:]
    return data


def read_or_refuse(data):
    try:
        dataset = read(data).dataset
    except (InvalidInput, TooLarge):
        return
    stored = load_dataset(dumped(dataset))
    assert columns(stored) == columns(dataset)
    assert columns(text_of(stored)) == columns(text_of(dataset))
    assert [ColumnProfile(**column).model_dump_json() for column in profile(dataset)]
    assert columns(read(b"".join(write_dataset(dataset, "arff"))).dataset) == columns(dataset)


@pytest.mark.parametrize("name", SAMPLES)
def test_mangled_files(name):
    rng = random.Random(name)
    for _ in range(200 if name.endswith(".arff") else 25):
        read_or_refuse(mangled((FILES / name).read_bytes(), rng))


def test_mangled_gzip():
    rng, packed = random.Random(1), gzip.compress(b"a,b\n" + b"1,x\n" * 20, mtime=0)
    for _ in range(50):
        read_or_refuse(mangled(packed, rng))
