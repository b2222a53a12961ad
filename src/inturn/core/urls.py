"""Which engine a store's URL is for, and how to show one."""

import re

# SQLAlchemy's URLs name a driver too, and Heroku's have the short name.
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)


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
        url = re.sub(r"(?<=[?& ])(ssl)?password=[^&]*&?", "", url).rstrip("?& ")
        return re.sub(r"(:/+[^:/]*):.*@", r"\1@", url, count=1, flags=re.DOTALL)
    return url
