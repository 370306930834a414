from django.urls import path

from approvals.evidence import api, pages

urlpatterns = [
    path("api/v1/audit/entries", api.Entries.as_view()),
    path("api/v1/audit/export", api.Export.as_view()),
    path("api/v1/audit/checkpoint", api.Checkpoint.as_view()),
    path("api/v1/requests/<uuid:id>/erase", api.Erase.as_view()),
    path("audit/", pages.entries, name="audit"),
    path("audit/entries/<number:seq>/", pages.entry, name="audit_entry"),
    path("audit/export/", pages.export, name="audit_export"),
    path("audit/export/<uuid:ticket>/", pages.export_progress, name="audit_export_progress"),
    path("audit/checkpoint/", pages.checkpoint, name="audit_checkpoint"),
    path("requests/<uuid:id>/erase/", pages.erase, name="erase"),
]
