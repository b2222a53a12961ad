from functools import cache

from django.conf import settings

from inturn import System
from shop.actors import app


@cache
def store() -> System:
    return app.open(settings.INTURN_STORE)  # it closes as the process ends
