"""The source keeps the shape that docs/architecture.md describes."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

from support import REPO

SOURCE = REPO / "src"
LAYERS = ["core", "bridge", "pg"]


def includes():
    """For each module, such as pg/snowflake/fence, the others of ours that it includes."""
    found = defaultdict(set)
    for path in SOURCE.rglob("*.[ch]*"):
        if path.suffix in (".c", ".h", ".cpp", ".hpp"):
            module = str(path.relative_to(SOURCE).with_suffix(""))
            named = re.findall(rf'#include "((?:{"|".join(LAYERS)})/.*)\.h', path.read_text())
            found[module] |= set(named) - {module}
    assert len(found) > 50
    return found


def test_includes_make_no_circle_and_only_go_down():
    TopologicalSorter(includes()).prepare()
    for module, others in includes().items():
        for other in others:
            assert LAYERS.index(other.split("/")[0]) <= LAYERS.index(module.split("/")[0])


def test_generators_need_none_of_the_tools():
    allowed = {"support": [], "snowflake": ["support"], "ids": ["support", "snowflake"]}
    for module, others in includes().items():
        feature = module.split("/")[1]
        if feature in allowed:
            assert {other.split("/")[1] for other in others} <= {feature, *allowed[feature]}, module


def test_only_compat_knows_the_servers_version():
    knowing = {path.stem for path in SOURCE.rglob("*.[ch]") if "PG_VERSION_NUM" in path.read_text()}
    assert knowing == {"compat", "compat_planner", "compat_segment", "compat_storage"}


def test_every_dynamic_query_readies_its_tables():
    statements = [
        statement
        for path in (SOURCE / "sql").rglob("*.sql")
        for statement in re.findall(r"(?<=  )EXECUTE\s(?:[^;']|'[^']*')*;", path.read_text())
    ]
    queries = [each for each in statements if re.search(r"\sINTO\s|^EXECUTE \S*\s*'SELECT", each)]
    assert len(queries) > 10
    assert [query for query in queries if not query.startswith("EXECUTE _timeid.query(")] == []
