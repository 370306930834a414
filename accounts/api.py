"""The two endpoints of RFC 8628. They take forms and no credential, and answer with OAuth's own errors."""

from typing import Any, TypedDict

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import FormParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.actions import device_flow
from accounts.actions.device_flow import OAuthError

GRANT_TYPE = "urn:ietf:params:oauth:grant-type:device_code"


class LoginSerializer(serializers.Serializer[Any]):
    machine = serializers.CharField(
        default="", allow_blank=True, help_text="Its name, for the person to see."
    )
    previous_key = serializers.CharField(default="", allow_blank=True, help_text="The key to replace.")


class PollSerializer(serializers.Serializer[Any]):
    grant_type = serializers.CharField(help_text=GRANT_TYPE)
    device_code = serializers.CharField()


class DeviceAuthorization(TypedDict):
    device_code: str
    user_code: str
    verification_uri: str
    verification_uri_complete: str
    expires_in: int
    interval: int


class DeviceToken(TypedDict):
    access_token: str
    token_type: str
    agent: str
    owner: str
    policy: str


class DeviceError(TypedDict):
    error: str
    error_description: str


class DeviceFlowView(APIView):
    authentication_classes = []
    permission_classes = []
    parser_classes = [FormParser]
    content_negotiation_class = DefaultContentNegotiation

    def read_form(self, form: type[serializers.Serializer[Any]]) -> dict[str, str]:
        """Unknown fields, such as `client_id` and `scope`, are ignored, as OAuth asks."""
        try:
            data: Any = self.request.data
        except (APIException, TooManyFieldsSent):
            raise OAuthError("invalid_request", f"Send a form, as {FormParser.media_type}.") from None
        fields = form(data=data)
        if not fields.is_valid():
            name, errors = next(iter(fields.errors.items()))
            raise OAuthError("invalid_request", f"{name}: {errors[0]}")
        if any(len(data.getlist(name)) > 1 for name in fields.fields if name in data):
            raise OAuthError("invalid_request", "Give each field only once.")
        return dict(fields.validated_data)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, OAuthError):
            return Response(DeviceError(error=exc.code, error_description=str(exc)), status=exc.status)
        return super().handle_exception(exc)


class DeviceAuthorizationView(DeviceFlowView):
    @extend_schema(
        operation_id="start_login",
        request=LoginSerializer,
        responses={200: DeviceAuthorization, 400: DeviceError, 429: DeviceError},
    )
    def post(self, request: Request) -> Response:
        """Start to enrol a machine. A person confirms `user_code` at `verification_uri`."""
        form = self.read_form(LoginSerializer)
        codes = device_flow.start_login(**form, address=request.META.get("REMOTE_ADDR", ""))
        page = settings.BASE_URL + reverse("enrol")
        return Response(
            DeviceAuthorization(
                device_code=codes.device_code,
                user_code=codes.user_code,
                verification_uri=page,
                verification_uri_complete=f"{page}?user_code={codes.user_code}",
                expires_in=device_flow.LIFETIME.seconds,
                interval=device_flow.INTERVAL_SECONDS,
            )
        )


class DeviceTokenView(DeviceFlowView):
    @extend_schema(
        operation_id="finish_login",
        request=PollSerializer,
        responses={200: DeviceToken, 400: DeviceError},
    )
    def post(self, request: Request) -> Response:
        """Poll for the personal agent's key, which is given once."""
        form = self.read_form(PollSerializer)
        if form["grant_type"] != GRANT_TYPE:
            raise OAuthError("unsupported_grant_type", f"The only `grant_type` is {GRANT_TYPE}.")
        agent, key = device_flow.collect_key(form["device_code"])
        return Response(
            DeviceToken(
                access_token=key,
                token_type="Bearer",
                agent=agent.name,
                owner=str(agent.owner),
                policy=agent.policy,
            )
        )
