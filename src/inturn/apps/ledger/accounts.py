"""The ledger's accounts."""

import datetime as dt
from decimal import Decimal
from typing import Annotated

from msgspec import UNSET, UnsetType

from inturn import Added, InvalidValue, Refused, handler
from inturn.apps.exact import MOST_DIGITS
from inturn.apps.keeping import values
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.terms import KeeperTerms
from inturn.apps.keeping.values import ZERO, Duration, Flag, Memo, add, or_refuse, subtract

_SAME_NAME = ("deposit", "withdraw", "credit", "hold", "capture", "release", "expire")


class Account(Keeper):
    """One account in one currency. It never goes below zero, unless it has an overdraft or a debit is forced.

    Every operation takes a `memo`, which statements show. A `date` is an operation's day in statements; by
    default it is the day on which it runs, in UTC.

    Attributes:
        total: The balance.
        holds: For each open hold's name, its amount and when it expires.
        opened: Whether `open` has set its terms.
        scale: How many digits an amount may have after the point, or None for any number.
        overdraft: How far it may go below zero, or None for no limit.
        frozen: Whether it refuses new debits and holds.
        in_transactions: What unfinished transactions have reserved. It counts in `held`.
        ended: How and when its latest holds ended, by name, so that a late message is told what happened.
        bookmarks: Where in its history a statement can start. This is for inturn's own use.
    """

    __web__ = "inturn.apps.ledger.web:Ledger"
    _terms = KeeperTerms(
        holder="account",
        qualifier="currency",
        amount="amount",
        total="balance",
        hold="hold",
        held="held",
        captured="captured",
        aside="in_transactions",
        short="insufficient_funds",
        unit=1,
        operations={
            **{name: name for name in (*_SAME_NAME, "open", "freeze", "unfreeze", "post")},
            "transfer": "withdraw",
            "post_reserve": "set_aside",
            "post_release": "put_back",
        },
    )

    # Rule: while one of these fields is in use, older code takes no turn of the key. It would ignore them.
    # Test: test_a_key_with_terms_or_a_freeze_is_closed_to_older_code
    opened: Annotated[bool, Added] = False
    scale: Annotated[int | None, Added] = None
    overdraft: Annotated[Decimal | None, Added] = ZERO
    frozen: Annotated[bool, Added] = False
    in_transactions: Annotated[Decimal, Added] = ZERO

    @property
    def account(self) -> str:
        """The account's name: the first part of its key."""
        return values.named_by(self.key)[0]

    @property
    def currency(self) -> str:
        """The second part of its key, or "" if it has none."""
        return values.named_by(self.key)[1]

    @property
    def balance(self) -> Decimal:
        """The same as `total`."""
        return self.total

    @property
    def held(self) -> Decimal:
        """What holds and unfinished transactions have set aside."""
        return self._held()

    @handler(public=True)
    def deposit(self, amount: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Add money.

        Args:
            amount: Zero or more.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The balance.
        """
        return self._deposit(amount, date, memo)

    @handler(public=True)
    def withdraw(self, amount: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Take money out, if that much is available.

        Args:
            amount: Zero or more.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The balance.

        Raises:
            Refused: `insufficient_funds` or `account_frozen`.
        """
        return self._withdraw(amount, None, date, memo)

    @handler(public=True)
    def transfer(self, to: str, amount: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Move money to another account.

        Args:
            to: The other account's key, which has the same currency.
            amount: Zero or more.
            date: Its day in both statements.
            memo: Your text for both statements.

        Returns:
            This account's balance. The credit may still be on its way.

        Raises:
            Refused: `insufficient_funds`, `account_frozen`, `same_account` or `currency_mismatch`.
        """
        return self._withdraw(amount, to, date, memo)

    @handler(public=True)
    def hold(
        self, name: str, amount: Decimal, *, expires_in: Duration | None = None, memo: Memo = ""
    ) -> Decimal:
        """Set money aside under a name.

        Args:
            name: Your name for the hold. Use each once.
            amount: Zero or more.
            expires_in: When the hold frees itself, in seconds or as a `timedelta`. By default, never.
            memo: Your text for statements.

        Returns:
            What is still available.

        Raises:
            Refused: `insufficient_funds` or `account_frozen`, or the name has been used.
        """
        return self._hold(name, amount, expires_in, memo)

    @handler(public=True)
    def capture(
        self,
        name: str,
        amount: Decimal | None = None,
        *,
        to: str | None = None,
        keep_rest: Flag = False,
        date: dt.date | None = None,
        memo: Memo = "",
    ) -> Decimal:
        """Take all or part of a hold.

        Args:
            name: The hold's name.
            amount: By default, all that the hold has left.
            to: The key that gets the money. By default it leaves the ledger.
            keep_rest: Whether the rest stays held, for a later capture. By default it is freed.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The balance.

        Raises:
            Refused: `unknown_hold`, or the hold has ended. Or `exceeds_hold`, with `over_by`: it stays open.
        """
        return self._capture(name, amount, to, keep_rest, date, memo)

    @handler(public=True)
    def release(self, name: str, *, memo: Memo = "") -> Decimal:
        """End a hold, or block one that has not arrived yet.

        Args:
            name: The hold's name.
            memo: Your text for statements.

        Returns:
            The amount freed.

        Raises:
            Refused: The hold has ended already.
        """
        return self._release(name, memo)

    @handler(public=True)
    def open(
        self,
        scale: int | UnsetType | None = UNSET,
        overdraft: Decimal | UnsetType | None = UNSET,
        *,
        memo: Memo = "",
    ) -> Decimal:
        """Set the account's terms. It keeps those that you do not name, and takes back no money or hold.

        Args:
            scale: How many digits an amount may have after the point, or None for any number. Finer amounts are
                refused, except the one that empties the account.
            overdraft: How far the account may go below zero. None means no limit, as for a clearing account.
            memo: Your text for statements.

        Returns:
            The balance.

        Raises:
            Refused: `invalid_scale` or `invalid_overdraft`.
        """
        self._parts(self.key)
        scale = self.scale if scale is UNSET else scale
        overdraft = self.overdraft if overdraft is UNSET else overdraft
        if scale is not None:
            or_refuse("invalid_scale", check_scale, scale)
        if overdraft is not None:
            or_refuse("invalid_overdraft", values.check_amount, overdraft)
        self._check_memo(memo)
        self._enter_now(ZERO)
        self._note("open", scale=scale, overdraft=overdraft, memo=memo)
        self.opened, self.scale, self.overdraft = True, scale, overdraft
        return self.total

    @handler(public=True)
    def freeze(self, *, memo: Memo = "") -> Decimal:
        """Refuse new debits and holds. Credits still arrive, and what was held before can still be captured.

        Args:
            memo: Your text for statements.

        Returns:
            The balance.
        """
        return self._set_frozen(True, memo)

    @handler(public=True)
    def unfreeze(self, *, memo: Memo = "") -> Decimal:
        """End a freeze.

        Args:
            memo: Your text for statements.

        Returns:
            The balance.
        """
        return self._set_frozen(False, memo)

    # What a transaction sends. `run` is its action: 0 for the post, and counts its reversals from 1.

    @handler(name="post_reserve")
    def _post_reserve(
        self,
        transaction: str,
        run: int,
        amount: Decimal,
        pays: int | None,
        receives: int | None,
        date: dt.date,
        memo: str,
        force: Flag = False,
        refused_at: Annotated[str, Added] = "",
    ) -> int | None:
        """Make every check, and set the net debit aside. Replies with the account's scale.

        `pays` is how many places the finest leg from this account has, or None if there is no such leg.
        `receives` is the same for the legs to it, but only if the transaction checks its payees.
        With `refused_at`, the transaction has been refused at that key. This only puts that in the statement.
        """
        if refused_at:
            raise Refused("transaction_refused", account=refused_at)
        if receives is not None:
            if not self.opened:
                raise Refused("account_not_open")
            if self.scale is not None and receives > self.scale:
                raise Refused("scale_mismatch", scale=self.scale)
        if pays is not None and not force:
            self._check_not_frozen()
        if pays is not None and not (amount and amount == self.available):
            self._check_places(pays)
        self._reserve_part(amount, date, force)
        return self.scale

    @handler(name="post", skippable=False)
    def _post(
        self,
        transaction: str,
        run: int,
        legs: list[tuple[str, Decimal]],
        date: dt.date,
        memo: str,
        force: Flag = False,
    ) -> None:
        """Book this account's legs. Each is the other key ("" is outside the ledger) and the change."""
        net, others = values.add_up(change for _, change in legs), {other for other, _ in legs}
        more: dict[str, object] = {"operation": "reverse" if run else "post", "transaction": transaction}
        if force:
            more["forced"] = True
        self._commit_part(net, date, True, others.pop() if len(others) == 1 else "", memo, more)

    @handler(name="post_release", skippable=False)
    def _post_release(self, transaction: str, run: int, amount: Decimal, date: dt.date) -> None:
        self._abort_part(amount, date)

    def _set_frozen(self, frozen: bool, memo: str) -> Decimal:
        self._parts(self.key)
        self._check_memo(memo)
        self._enter_now(ZERO)
        self._note("freeze" if frozen else "unfreeze", memo=memo)
        self.frozen = frozen
        return self.total

    # Checks. Deposits and transfers run these, so they avoid calls where they can.

    def _held(self) -> Decimal:
        held = Keeper._held(self) if self.holds else ZERO
        return add(held, self.in_transactions) if self.in_transactions else held

    def _check(self, amount: Decimal, may_be: Decimal | None = None) -> None:
        """`may_be` is the amount that empties the account. A credit may have made it finer than the scale."""
        try:
            values.check_amount(amount)
        except InvalidValue as error:
            raise Refused("invalid_amount", why=str(error)) from None
        if self.scale is not None and amount != may_be:
            self._check_places(values.places(amount))

    def _check_deposit(self, amount: Decimal) -> None:
        self._parts(self.key)
        self._check(amount, may_be=self.total.copy_negate())

    def _need(self, amount: Decimal) -> None:
        available = self.available if self.holds or self.in_transactions else self.total
        self._check(amount, may_be=available)
        if self.frozen:
            self._check_not_frozen()
        if amount > available:
            self._check_shortfall(subtract(amount, available))

    def _check_shortfall(self, short_by: Decimal) -> None:
        if self.overdraft is not None and short_by > self.overdraft:
            raise Refused("insufficient_funds", short_by=subtract(short_by, self.overdraft))

    def _check_not_frozen(self) -> None:
        if self.frozen:
            raise Refused("account_frozen")

    def _check_places(self, places: int) -> None:
        if self.scale is not None and places > self.scale:
            raise Refused("amount_too_fine", scale=self.scale)


Account._built_in = Account


def check_scale(scale: int) -> None:
    if not 0 <= scale <= MOST_DIGITS:
        raise InvalidValue(f"a scale is a number of digits from 0 to {MOST_DIGITS}")
