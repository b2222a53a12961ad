"""The inspector's page for applying a file."""

from pathlib import Path
from typing import Any

from inturn import Actor
from inturn.apps import intake
from inturn.apps.intake.web.uploads import UploadQuery, Uploads
from inturn.apps.vocabularies import KEEPERS, file_vocabularies
from inturn.web import Extension, Route


class Files(Extension):
    pages = "intake", Path(__file__).with_name("static")

    def routes(self) -> list[Route]:
        uploads = Uploads(file_vocabularies(self.actor_types.values()))
        return [Route("POST", "/inspector/files/{book}", uploads.upload, UploadQuery)]

    def about_app(self) -> dict[str, Any]:
        books = [
            {
                "name": vocabulary.name,
                "type": KEEPERS[vocabulary.name].__name__,
                "roles": vocabulary.roles,
                "kinds": list(vocabulary.kinds),
                "holder": vocabulary.holder,
                "qualifier": vocabulary.qualifier,
            }
            for vocabulary in file_vocabularies(self.actor_types.values()).values()
        ]
        return {"books": books}

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        return {"internal": True} if actor in intake.ACTORS else {}
