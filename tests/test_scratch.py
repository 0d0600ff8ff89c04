import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor

from pukeko.api.server import Server
from pukeko.scratch import scratch_folder, sweep
from pukeko.settings import Settings
from tests.serving import eventually


def test_the_next_server_removes_a_killed_ones_upload_but_not_a_live_ones(
    serve, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("t")  # Short, since sockets are made in it.
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    first = serve(workers=0)

    def uploads():
        sizes = [path.stat().st_size for path in folder.glob("*/file")]
        return [size for size in sizes if size > 50_000]

    with socket.create_connection(("127.0.0.1", first.api.base_url.port)) as wire:
        wire.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n")
        wire.sendall(b"\r\n" + b"1,2\n" * 50_000)
        eventually(uploads)
        sweep()
        assert uploads()
        first.kill()
    assert uploads()
    Server(Settings(database=first.database))
    assert not uploads()


def test_a_sweep_never_takes_a_folder_that_is_being_made(tmp_path):
    def use():
        for _ in range(300):
            with scratch_folder(tmp_path) as folder:
                (folder / "file").write_text("kept")
                assert (folder / "file").read_text() == "kept"

    with ThreadPoolExecutor() as pool:
        using = pool.submit(use)
        while not using.done():
            sweep(tmp_path)
        using.result()
