"""A shop in Django. It finds PostgreSQL by PGHOST, PGPORT, PGUSER, PGPASSWORD and PGDATABASE.

python manage.py migrate --run-syncdb
python manage.py runserver        # or: gunicorn --workers 2 shop.wsgi
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
    execute_from_command_line()
