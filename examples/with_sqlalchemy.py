"""A row and a message in one transaction of SQLAlchemy's. Give it the URL of a PostgreSQL database."""

import sys
from decimal import Decimal
from uuid import UUID, uuid4

from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from inturn.apps import Account, app


class Base(DeclarativeBase):
    pass


class Sale(Base):
    __tablename__ = "sales"
    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    price: Mapped[Decimal]


def sell(engine, system, price):
    with Session(engine) as session, session.begin():
        session.add(sale := Sale(price=price))
        session.flush()  # which gives it its UUID. A row's number would be given again after a restore
        ticket = system.send(Account.deposit("shop", price), id=f"sale-{sale.id}", within=session)
    return ticket.result()  # only after the commit


if __name__ == "__main__":
    for url in sys.argv[1:]:  # such as postgresql+psycopg://shop@db/shop, which serves both
        Base.metadata.create_all(engine := create_engine(url))
        with app.open(url) as system:
            sell(engine, system, Decimal("9.50"))
            print(system.state(Account, "shop").balance)
        engine.dispose()
