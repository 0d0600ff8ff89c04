"""Runs one ONNX file for exports.py, in a Python that has ONNX Runtime and no pukeko."""

import pickle
import re
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import onnxruntime

assert find_spec("pukeko") is None
data, inputs = pickle.load(sys.stdin.buffer)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(data, options)
started = time.process_time()
outputs = [output.tolist() for output in session.run(None, inputs)]
seconds = time.process_time() - started
kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
pickle.dump((outputs, seconds, kilobytes), sys.stdout.buffer)
