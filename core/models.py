from django.db import models


class FormSubmission(models.Model):
    """A form that a browser has sent. `sayso/server/repeated_forms.py` answers its repeats from here."""

    id = models.CharField(primary_key=True, max_length=64)
    page = models.CharField(max_length=64, db_index=True)
    """A digest that all submissions from one rendering of a page share."""
    created_at = models.DateTimeField(db_index=True)
    response = models.TextField(null=True)  # noqa: DJ001
    """Encrypted. Null while the view runs, and empty once it has been cleared."""

    def __str__(self) -> str:
        return f"form submission {self.pk}"
