"""The commands for any App, and the way to add more. `inturn/__main__.py` puts them together.

A command is a function. Its docstring is its help, and its parameters are its arguments and flags. If the first is
a `Call`, the command also gets `--store`, `--app`, `--stage` and `--json`:

    commands = Commands("Carts and their contents.")

    @commands.add()
    def size(call: Call, cart: Annotated[str, Argument("CART", "Its key.")]) -> None:
        '''Count the items in a cart.'''
        items = len(call.read().state(Cart, cart).items)
        call.answer({"items": items}, f"{items} items.")

    cli = program("Our shop.", groups={"carts": commands}, default_app=app, configured=...)

An `InvalidValue` ends a command with its message and exit code 2, and any other `InturnError` with 1.
"""

from inturn.cli.declaring import APP, STAGE, Argument, Call, Commands, Option
from inturn.cli.finding import Configured, find_upwards, import_from
from inturn.cli.output import Format, as_text, fail, note, print_json, print_rows, progress_bar, say
from inturn.cli.program import program
from inturn.cli.running import Reload, run_with_reloading, until_signal
from inturn.cli.sending import REPLAYED

__all__ = [
    "APP",
    "REPLAYED",
    "STAGE",
    "Argument",
    "Call",
    "Commands",
    "Configured",
    "Format",
    "Option",
    "Reload",
    "as_text",
    "fail",
    "find_upwards",
    "import_from",
    "note",
    "print_json",
    "print_rows",
    "program",
    "progress_bar",
    "run_with_reloading",
    "say",
    "until_signal",
]
