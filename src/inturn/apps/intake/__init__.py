"""Applies files of transactions or stock movements to a store.

A file goes one way: bytes, a table, a reading, rows, one decision, the booking. No guess decides what is booked.

1. `readers/` turns CSV, JSON or a workbook into a table of text.
2. `cells/` makes the `Reading`, which says how each column is read.
3. `read_rows.py` parses the rows by it. `plan.py` runs these three steps, and gives the rows their ids and order.
4. `facts.py` gathers what the store knows, from its `memory.py` of files and from the rows' `attempts.py`.
5. `decide.py` is a pure function of the rows and those facts. Each of the `doubts/` is a question that stops the run.
6. `admit.py` records the file, `apply.py` sends its rows, and `result.py` reports on each.

`undo.py` sends the opposite of a file's rows in the same way.

Words used throughout:

- A *role* is the meaning of a column, such as "amount" or "date".
- A *kind* is an application's name for what a row does, such as "deposit". Its *effect* is what it does.
- A *batch* is the name under which a file is applied: `--batch`, or else the file's name.
- A *chunk* is a number of rows that are processed together, for speed.
- A *wave* is a group of rows that can be sent concurrently.
"""

from inturn.apps.intake.errors import BadFile
from inturn.apps.intake.files import apply_file, undo_file
from inturn.apps.intake.memory import ACTORS
from inturn.apps.intake.options import Options
from inturn.apps.intake.result import Result, Total

__all__ = ["ACTORS", "BadFile", "Options", "Result", "Total", "apply_file", "undo_file"]
