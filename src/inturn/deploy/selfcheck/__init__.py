"""`inturn selfcheck`: tests, in the user's own account, what an emulator cannot vouch for.

`run.py` makes and removes a throw-away stack, and `checks.py` and `figures.py` use it. Its App is in
`inturn/lambdas/probe.py`, since this folder stays out of every zip.
"""
