import tempfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem
)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def executed(path):
    # Not in pytest's folders: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for variable in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # not the user's kernels or profile
            patch.setenv(variable, folder)
        patch.setenv("no_proxy", "127.0.0.1")
        patch.delenv("MPLBACKEND", raising=False)
        client = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": FOLDER}})
        kernel = client.create_kernel_manager()
        kernel.transport, kernel.ip = "ipc", f"{folder}/kernel"
        return client.execute()


@each_notebook
def test_it_is_kept_without_outputs(path):
    cells = code_cells(nbformat.read(path, 4))
    assert not any(cell.outputs or cell.execution_count for cell in cells)


@each_notebook
def test_it_runs_and_draws_its_plots(path):
    cells = code_cells(executed(path))
    plotting = [cell for cell in cells if "plt.subplots" in cell.source]
    assert plotting
    for cell in plotting:
        assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source
    assert not [out for cell in cells for out in cell.outputs if "Warning" in out.get("text", "")]
