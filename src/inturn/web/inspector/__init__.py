"""The inspector: its pages, and what they read beyond the API. These routes change with the pages."""

from inturn.web.api.shapes import KeysQuery
from inturn.web.exchange import Route
from inturn.web.extension import Filter
from inturn.web.inspector import actor_page, listing, overview, search

ROUTES = (
    Route("GET", "/inspector/app", overview.app),
    Route("GET", "/inspector/activity", overview.activity, overview.ActivityQuery),
    Route("GET", "/inspector/search", search.search, search.SearchQuery),
    Route("GET", "/inspector/search-histories", search.search_histories, search.SearchQuery),
    Route("GET", "/inspector/fields/{type}", listing.fields),
    Route("GET", "/inspector/keys/{type}", listing.keys, KeysQuery),
    Route("GET", "/inspector/actor/{type}/{key}", actor_page.actor_page, Filter),
)
