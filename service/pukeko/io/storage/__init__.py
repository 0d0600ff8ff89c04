"""A dataset in the store: its typed cells, exact to the bit, and its text, by row group.

Each column has a stream of cells and, if it was read from text, a stream of words. A stream has one
piece for each row group, so a job reads only the columns and the rows that it needs.

    cells   a dictionary of floats, and which of them each record holds
    words   the text that each entry of that dictionary was read from

A short table is always read whole, and may have thousands of columns. It is stored in bands of many
columns instead, each with one piece for their cells and one for their text.
"""

from pukeko.io.storage.pieces import Blob
from pukeko.io.storage.reading import load_dataset
from pukeko.io.storage.writing import dump_dataset

__all__ = ["Blob", "dump_dataset", "load_dataset"]
