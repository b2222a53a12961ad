"""Files that version 0.2.0 applied, with and without ids.

`format2_files/store.sqlite` was made by running this module with that version installed. Never make it again.
"""

import io
from pathlib import Path

from inturn.apps import LEDGER, app
from inturn.apps.intake import Options, apply_file

STORE = Path(__file__).with_name("format2_files") / "store.sqlite"


def bank(account, **options):
    return {"set": {"account": account}, "positive": "deposit", **options}


# name: (content, options)
FILES = {
    "own.csv": ("type,account,to,amount\ndeposit,ann,,10\ntransfer,ann,bo,4\nwithdrawal,ann,,99\n", {}),
    "ids.csv": ("id,Date,Amount,Fee\nr1,2026-04-02,101,1\nr2,2026-04-03,51,2\n", bank("ids", ignore=["Fee"])),
    "warned.csv": ("Date,Amount,Balance\n2026-03-02,200,700\n2026-03-05,-30,670\n", bank("warned")),
    "opened.csv": (
        "Date,Amount,Balance\n2026-03-02,201,701\n2026-03-05,-30,671\n",
        bank("opened", columns={"balance": "Balance"}, opening_balance=True),
    ),
    "fees.csv": (
        "Date,Amount,Fee\n2026-03-02,100,1\n2026-03-03,50,2\n",
        bank("fees", columns={"fee": "Fee"}),
    ),
    "total.csv": ("Text,Amount\nx,11\ny,6\nTotal,17\n", bank("total", skip_invalid=True)),
}

if __name__ == "__main__":
    with app.open(STORE) as system:
        for name, (content, options) in FILES.items():
            assert apply_file(system, LEDGER, io.BytesIO(content.encode()), Options(**options), name=name).ok
