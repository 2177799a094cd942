"""What can be known of an installation without compiling. scripts/test-install does the rest."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ["crawler", "indexlib", "pipelines"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def files_in(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("[!.]*"))
    kept = (path for path in paths if path.is_file() and path.suffix not in (".pyc", ".so"))
    return {path.relative_to(ROOT).as_posix() for path in kept if "__pycache__" not in path.parts}


def built(kind, source, folder):
    """By the project's own back end, with CMake turned off."""
    program = f"from scikit_build_core import build; build.build_{kind}({str(folder)!r})"
    environment = os.environ | {"SKBUILD_WHEEL_CMAKE": "false"}
    subprocess.run([sys.executable, "-c", program], cwd=source, env=environment, check=True)
    return next(folder.glob("freshdex-*"))


@pytest.fixture(scope="module")
def unpacked_sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    sdist = built("sdist", ROOT, tmp_path_factory.mktemp("sdist"))
    subprocess.run(["tar", "-xf", sdist, "-C", folder], check=True)
    return next(folder.iterdir())


def test_the_sdist_has_the_sources_and_nothing_that_was_built(unpacked_sdist):
    wanted = files_in(*PACKAGES, "docs", "tests/compatibility") | {"CMakeLists.txt", "LICENSE"}
    assert {name for name in wanted if not (unpacked_sdist / name).exists()} == set()
    assert not [*unpacked_sdist.rglob("*.so"), *unpacked_sdist.glob(".venv*")]
    assert not (unpacked_sdist / "data").exists()


def test_its_wheel_has_the_templates_the_lua_and_the_manual(unpacked_sdist, tmp_path):
    with zipfile.ZipFile(built("wheel", unpacked_sdist, tmp_path)) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {name for name in files_in(*PACKAGES) if not name.endswith((".cpp", ".hpp"))}
    assert packed == sources | {f"crawler/cli/{name}" for name in files_in("docs")}


def imports_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def names(requirements):
    return {re.sub("[_.]", "-", re.match(r"[\w.-]+", line)[0].lower()) for line in requirements}


def test_all_that_is_imported_is_declared():
    extras, owners = PROJECT["optional-dependencies"], packages_distributions()
    known = {*sys.stdlib_module_names, *PACKAGES, "benchmarks", "tests"}
    known.add("compression" if sys.version_info < (3, 14) else "backports")  # two homes of zstd
    declared = names(PROJECT["dependencies"] + extras["cluster"])
    needs = dict.fromkeys(PACKAGES, declared)
    needs["notebooks"] = declared | names(extras["notebooks"])
    needs["tests"] = needs["notebooks"] | names(extras["test"])
    needs["benchmarks"] = declared | names(extras["benchmarks"])
    for folder, allowed in needs.items():
        modules = set(imports_in(folder)) - known
        assert not {m for m in modules if not names(owners.get(m, [m])) & allowed}, folder


def test_all_that_is_declared_is_locked():
    extras = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
    locked = names((ROOT / "constraints.txt").read_text("utf-8").splitlines())
    assert names(PROJECT["dependencies"] + extras) - locked == {"freshdex"}


def test_all_that_users_install_has_a_lower_bound():
    """`scripts/test-install lowest` tries the bounds."""
    needed = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"]
    assert [line for line in needed if not re.match(r"[\w-]+[>=]=\d", line)] == []
