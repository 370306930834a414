import tomllib
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_modules_import_each_other_in_a_circle(pytestconfig):
    """Imports inside functions or under TYPE_CHECKING count too.

    import-linter's contract for this overlooks a circle through a package's own __init__.py.
    """
    packages = tomllib.loads(pytestconfig.inipath.read_text())["tool"]["importlinter"]["root_packages"]
    graph = grimp.build_graph(*packages, cache_dir=None)
    importers = {module: graph.find_modules_that_directly_import(module) for module in graph.modules}
    try:
        TopologicalSorter(importers).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(error.args[1]), pytrace=False)
