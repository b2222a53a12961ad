"""Applies files of transactions or stock movements to a store.

A file goes through these steps. `plan.py` runs the first five, which need no store.

1. `readers/` turns CSV, JSON or a workbook into a header and rows of text.
2. `cells/` decides what each column means, and parses numbers and dates.
3. `read_rows.py` collects the checked rows, and `row_ids.py` gives ids to rows that have none.
4. `review/` judges the columns that are not read.
5. `order.py` sorts the rows and divides them into waves.
6. `prepare.py` adds the checks that need the store, and raises all the `questions.py` together.
7. `admit.py` asks the store's `memory.py` of files. `seen_files.py`, `overlap.py` and `old_files.py` stop a file that
   repeats an earlier one, `attempts.py` finds the ids of retried and undone rows, and `balances.py` checks
   running balances.
8. `foresee.py` finds fewer waves for a first run, `apply.py` sends them, and `result.py` reports on every row.

`reversal.py` sends the opposite of a file's rows in the same way.

Words used throughout:

- A *role* is the meaning of a column, such as "amount" or "date".
- A *kind* is an application's name for what a row does, such as "deposit". Its *effect* is what it does.
- A *batch* is the name under which a file is applied: `--batch`, or else the file's name.
- A *chunk* is a number of rows that are processed together, for speed.
- A *wave* is a group of rows that can be sent concurrently.
"""

from inturn.apps.intake.apply import apply_file
from inturn.apps.intake.errors import BadFile
from inturn.apps.intake.options import Options
from inturn.apps.intake.result import Result, Total
from inturn.apps.intake.seen_files import ACTORS
from inturn.apps.intake.undo import undo_file

__all__ = ["ACTORS", "BadFile", "Options", "Result", "Total", "apply_file", "undo_file"]
