from django.db import models

from core.db.compression import CompressedTextField


class SearchText(models.Model):
    """What a search reads of a request. Its migration adds each database's trigram index, so alter it with care:
    SQLite rebuilds an altered table without the triggers that feed that index.
    """

    request = models.OneToOneField("ApprovalRequest", models.PROTECT, related_name="search_text")
    text = CompressedTextField()

    def __str__(self) -> str:
        return f"search text of {self.request_id}"
