"""Forms that edit something which somebody else may be editing too."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from core.errors import Conflict

Texts = dict[str, list[str]]


class OptimisticLockForm(forms.Form):
    """Carries the values that it was drawn with, so that saving it cannot undo a change made since.

    Pass `ensure_fresh` to the action as its `check`, which it calls once it holds its locks.
    """

    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def describe(self, subject: Any) -> Mapping[str, Any]:
        """The value that each field has in the thing being edited."""
        raise NotImplementedError

    def show(self, subject: Any) -> None:
        """Call this once the fields are complete."""
        self.initial = {**self.describe(subject), "seen": self._read(subject)}

    def clean(self) -> None:
        self._seen = self.cleaned_data.pop("seen", None) or {}
        if not (isinstance(self._seen, dict) and all(isinstance(each, list) for each in self._seen.values())):
            raise forms.ValidationError(_("This form is damaged. Reload the page."))

    def ensure_fresh(self, subject: Any) -> None:
        """Refuse if it has changed. The form then shows those changes, and keeps the rest of what was typed."""
        current = self._read(subject)
        changed = [name for name, value in current.items() if self._seen.get(name, value) != value]
        if not changed:
            return
        data: Any = self.data
        self.data = data = data.copy()
        data["seen"] = self.fields["seen"].prepare_value(current)
        sentences = [_("Nothing was saved, because this was changed after you opened it.")]
        for name in changed:
            data.setlist(name, current[name])
            before, now = (self._word(name, values[name]) for values in (self._seen, current))
            words = {"field": self.fields[name].label, "now": now, "before": before}
            sentences.append(_("%(field)s: changed from %(before)s to %(now)s.") % words)
        raise Conflict(" ".join([*sentences, _("Check the form, which now shows that, and save again.")]))

    def _read(self, subject: Any) -> Texts:
        described = self.describe(subject)
        return {name: _as_texts(described[name]) for name in self.fields if name in described}

    def _word(self, name: str, values: list[str]) -> str:
        field = self.fields[name]
        if isinstance(field, forms.BooleanField):
            return _("yes") if values else _("no")
        choices = getattr(field, "choices", ())
        labels = {str(value): label for value, label in choices if not isinstance(label, SafeString)}
        return ", ".join(f"“{labels.get(str(value), value)}”" for value in values) or _("none")


def _as_texts(value: object) -> list[str]:
    """As a browser would send it."""
    return sorted(str(each) for each in (value if isinstance(value, list) else [value]) if each)
