"""The folders show the design: imports run one way through them, and no file is in a cycle."""

import ast
from graphlib import TopologicalSorter

import pytest
from support import ROOT

# From the top down. A module may import from its own layer, and from those below it.
LAYERS = [
    "cli",
    "public",
    *(f"sweep.{folder}" for folder in ("commands", "report.page", "report.terminal", "report", "execution")),
    *(f"sweep.{folder}" for folder in ("planning", "storage", "tables", "readers")),
    "sweep",
    *(f"models.{folder}" for folder in ("claims", "ciphers", "search", "emissions", "order", "training", "inference")),
    "models.simd",
    "models",
]
PUBLIC = {"sweep", "sweep.api", "sweep.results"}
ONLY_IN = {
    "ray": ["sweep.execution"],
    "typer": ["cli", "sweep.commands"],
    **{library: ["cli", "sweep"] for library in ("pyarrow", "pandas", "rich", "altair", "PIL")},
    **{library: [] for library in ("hmmlearn", "deeptime", "unittest")},
}
PATHS = [ROOT / "cli.py", *(path for package in ("models", "sweep") for path in (ROOT / package).rglob("*.py"))]
MODULES = {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in PATHS}


def imported(module):
    """Every module that it imports, at any time."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def within(module, package):
    return f"{module}.".startswith(f"{package}.")


def layer(module):
    return LAYERS.index("public" if module in PUBLIC else next(each for each in LAYERS if within(module, each)))


IMPORTS = [(module, other) for module in MODULES for other in imported(module)]


def test_imports_run_down_the_folders():
    assert len(IMPORTS) > len(MODULES)
    assert [(module, other) for module, other in IMPORTS if other in MODULES and layer(other) < layer(module)] == []


def test_no_file_is_in_a_cycle():
    TopologicalSorter({module: set(imported(module)) & MODULES.keys() for module in MODULES}).prepare()


@pytest.mark.parametrize("library", ONLY_IN)
def test_a_library_stays_in_its_folders(library):
    users = {module for module, other in IMPORTS if within(other, library)}
    assert {module for module in users if not any(within(module, place) for place in ONLY_IN[library])} == set()


def test_rays_private_api_is_in_one_file():
    assert {module for module, other in IMPORTS if other.startswith("ray._")} == {"sweep.execution.ray_internals"}


def test_the_actor_needs_none_of_our_code_to_start():
    assert not set(imported("sweep.execution.worker")) & MODULES.keys()


def test_the_tests_mirror_the_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
