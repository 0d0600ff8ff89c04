"""Writing a model as an ONNX graph of standard operators, in double precision."""

from pukeko.export.onnx.file import as_onnx, check_onnx, renamed_outputs

__all__ = ["as_onnx", "check_onnx", "renamed_outputs"]
