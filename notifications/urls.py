from django.urls import path

from notifications.views import deliveries, destinations, preferences, slack

urlpatterns = [
    path("notifications/", preferences.edit_preferences, name="notification_preferences"),
    path("notifications/test/", preferences.send_test, name="test_own_email"),
    path("notifications/slack/<slug:token>/link/", slack.link_account, name="link_slack"),
    path("notifications/slack/unlink/", slack.unlink_account, name="unlink_slack"),
    path("slack/", slack.edit_workspace, name="slack"),
    path("slack/check/", slack.check_tokens, name="check_slack"),
    path("slack/disconnect/", slack.disconnect, name="disconnect_slack"),
    path("slack/people/<number:pk>/unlink/", slack.unlink_account, name="unlink_slack"),
    path("destinations/", destinations.list_destinations, name="destinations"),
    path("destinations/new/<slug:kind>/", destinations.add_destination, name="add_destination"),
    path("destinations/<number:pk>/", destinations.show_destination),
    path("destinations/<number:pk>/edit/", destinations.edit_destination, name="edit_destination"),
    path("destinations/<number:pk>/test/", destinations.send_test, name="test_destination"),
    path(
        "destinations/<number:pk>/pause/",
        destinations.set_active,
        {"active": False},
        name="pause_destination",
    ),
    path(
        "destinations/<number:pk>/resume/",
        destinations.set_active,
        {"active": True},
        name="resume_destination",
    ),
    path("destinations/<number:pk>/new-secret/", destinations.rotate_secret, name="rotate_webhook_secret"),
    path("destinations/<number:pk>/remove/", destinations.remove_destination, name="remove_destination"),
    path("destinations/<number:pk>/retry/", deliveries.retry, name="retry_deliveries"),
    path("destinations/<number:pk>/retry/<number:delivery>/", deliveries.retry, name="retry_deliveries"),
    path("destinations/deliveries/", deliveries.list_deliveries, name="deliveries"),
    path(
        "destinations/failures/", deliveries.list_deliveries, {"only_failing": True}, name="failed_deliveries"
    ),
    path("destinations/failures/retry/", deliveries.retry, name="retry_deliveries"),
]
