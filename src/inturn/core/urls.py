"""Which engine a store's URL is for, and how to show one."""

import re

# SQLAlchemy's URLs name a driver too, and Heroku's have the short name.
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_WELL_FORMED = re.compile(r"[^/]*//([^@/]*@[^@/]*|[^@/:]*(:\d+)?)/[^@]*")
# Each takes too much rather than too little, since a password may hold characters that should have been escaped.
_PASSWORD = re.compile(r"(:/+[^:/]*):.*@", re.DOTALL)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?& ])(ssl)?password=[^&]*(&[^&=]*(?=&|$))*&?")


def is_postgres(url: str) -> bool:
    return _POSTGRES.match(url) is not None


def shown_url(url: str) -> str:
    """A store's URL without its password. It still opens the store where `PGPASSWORD` or ~/.pgpass has that.

    Args:
        url: What the user gave as a store, which may be mistyped.
    """
    # Rule: a URL's password is never shown.
    # Test: test_no_error_shows_a_password
    if "://" in url or url.lower().startswith("postgres") or "password=" in url:
        url = _PASSWORD_PARAMETER.sub("", url).rstrip("?& ")
        where, mark, query = url.partition("?")
        if _WELL_FORMED.fullmatch(where):  # so an @ in a parameter is not the end of a password
            return _PASSWORD.sub(r"\1@", where) + mark + query
        return _PASSWORD.sub(r"\1@", url, count=1)
    return url
