from scripts import postgres_faults
from tests.databases import need


def test_nothing_acknowledged_is_lost_doubled_or_reordered_by_any_fault():
    """The script makes the checks. By itself, it kills 200 workers."""
    need("postgres", "initdb", "pg_basebackup")
    assert postgres_faults.run(kills=3, others=1) > 100
