"""The ledger and the stock keeper, for the state machine in checkout.asl.json.

    inturn deploy --stack shop --app examples.checkout:app

Create the state machine with the stack's output TasksLinkUrl in the place of ${TasksLinkUrl}, and let its role
send to the queue TasksLinkArn. Start it with:

    {"order": "1001", "lines": {"bolt": "2"}, "account": "alice", "price": "9.90"}
"""

from inturn import App
from inturn.apps import Account, Order, Product
from inturn.links import FromStepFunctions, ToTopic

app = App(Account, Product, Order, links=[FromStepFunctions("Tasks"), ToTopic("Events", refusals=True)])
