from django.urls import path

from compliance.api import views
from compliance.api.requests import AuditedRequestListView, ErasurePreviewView, ErasureView
from compliance.views import audit, entries, requests
from compliance.views.erasure import erasure
from compliance.views.oversight import flagged, oversight
from compliance.views.verification import verification

urlpatterns = [
    path("api/v1/audit/entries", views.EntryListView.as_view()),
    path("api/v1/audit/requests", AuditedRequestListView.as_view()),
    path("api/v1/requests/erase/preview", ErasurePreviewView.as_view()),
    path("api/v1/requests/erase", ErasureView.as_view()),
    path("api/v1/audit/export", views.ExportView.as_view()),
    path("api/v1/audit/checkpoint", views.CheckpointView.as_view()),
    path("api/v1/requests/<uuid:id>/erase", views.EraseView.as_view()),
    path("audit/", requests.requests, name="audit"),
    path("audit/requests/<uuid:id>/", requests.story, name="audit_request"),
    path("audit/entries/", entries.entries, name="audit_entries"),
    path("audit/entries/<number:seq>/", entries.entry, name="audit_entry"),
    path("audit/export/", audit.export, name="audit_export"),
    path("audit/export/<uuid:ticket>/", audit.export_progress, name="audit_export_progress"),
    path("audit/checkpoint/", audit.checkpoint, name="audit_checkpoint"),
    path("audit/verification/", verification, name="audit_verification"),
    path("requests/<uuid:id>/erase/", audit.erase, name="erase"),
    path("settings/erasure/", erasure, name="erasure"),
    path("oversight/", oversight, name="oversight"),
    path("oversight/<slug:name>/", flagged, name="flagged"),
]
