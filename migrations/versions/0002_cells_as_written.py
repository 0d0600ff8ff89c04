"""Datasets keep their text, and models their readings.

No table changes, and older blobs are converted as they are read. The revision makes a release that
cannot read the new blobs refuse the database.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
