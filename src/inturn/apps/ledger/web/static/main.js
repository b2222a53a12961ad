// How the inspector shows a transaction.

import { addKind, addTones } from "../extensions.js";
import { reserver } from "../keeping/reserver.js";
import { transactionParts } from "./transaction.js";

addTones({ good: ["posted"] });
addKind("transaction", { ...reserver, icon: "M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3", parts: transactionParts });
