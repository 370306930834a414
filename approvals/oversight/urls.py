from django.urls import path

from approvals.oversight.pages import oversight

urlpatterns = [path("oversight/", oversight, name="oversight")]
