import importlib
import sys
from pathlib import Path

name, data, folder = sys.argv[1:]
importlib.import_module(f"benchmarks.peers.{name}_peer").build(Path(data), Path(folder))
