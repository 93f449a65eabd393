"""Fail if some modules import each other in a circle. Imports inside functions, or only for types, count too."""

import graphlib
import sys

import grimp

if __name__ == "__main__":
    graph = grimp.build_graph("griddojo", "griddojo_agents", "griddojo_app", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        sys.exit("These modules import each other in a circle:\n  " + "\n  ".join(reversed(error.args[1])))
    print(f"None of the {len(imports)} modules is in a circle of imports.")
