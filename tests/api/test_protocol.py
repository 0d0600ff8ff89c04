import asyncio
from unittest.mock import Mock, call

import pytest

from pukeko.api.protocol import HeadHolder

HEAD = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.mark.anyio
async def test_a_head_goes_with_its_body_and_is_never_left_behind():
    wire = Mock(is_closing=lambda: False)
    holder = HeadHolder(wire, asyncio.get_running_loop())
    for data in (HEAD, b"body", b"more", HEAD):
        holder.write(data)
    await asyncio.sleep(0)
    holder.write(HEAD)
    holder.close()
    await asyncio.sleep(0)
    assert wire.mock_calls == [
        call.writelines((HEAD, b"body")),
        call.write(b"more"),
        call.write(HEAD),
        call.write(HEAD),
        call.close(),
    ]
