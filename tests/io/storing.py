import io

from pukeko.io.storage import dump_dataset


def dumped(dataset):
    dump_dataset(dataset, file := io.BytesIO())
    return file.getvalue()
