from pukeko.jobs.kernel_cache import kernel_sources


def test_kernels_are_stale_once_a_constant_that_reaches_them_changes(tmp_path):
    files = {
        "kernels.py": "",
        "grow.py": "from pukeko.nodes import (\n    LEAF,\n)\nfrom pukeko.text import At\n@kernel",
        "nodes/__init__.py": "from pukeko.nodes.codes import FIRST_CODE\nLEAF = FIRST_CODE - 1",
        "nodes/codes.py": "FIRST_CODE = 0",
        "text.py": "WIDTH = 80",
    }
    (tmp_path / "nodes").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert set(kernel_sources(tmp_path)) == {tmp_path / name for name in files.keys() - {"text.py"}}
