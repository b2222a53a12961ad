"""Only what this example needs. It has no login, so it is not a shop to put on the internet."""

import os

DATABASE = os.environ.get("PGDATABASE", "shop")
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": DATABASE}}
INTURN_STORE = f"postgresql:///{DATABASE}"

ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = ["shop"]
ROOT_URLCONF = "shop.urls"
WSGI_APPLICATION = "shop.wsgi.application"
