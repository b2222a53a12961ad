"""Files of transactions or stock movements: read, checked, put in order, applied and reported."""

from .apply import apply_file
from .errors import BadFile
from .memory import ACTORS
from .options import Options
from .result import Result, Total
from .safecsv import write_csv
from .vocabulary import Effect, Vocabulary

__all__ = [
    "ACTORS",
    "BadFile",
    "Effect",
    "Options",
    "Result",
    "Total",
    "Vocabulary",
    "apply_file",
    "write_csv",
]
