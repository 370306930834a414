"""Standard Webhooks (standardwebhooks.com), for programs. A webhook is a wake-up: only redeem gives permission."""

import base64
import hmac
import json
import secrets
import ssl
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from functools import cache
from hashlib import sha256
from typing import Any

import httpx
from django.conf import settings
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from audit.entries import format_time
from notifications import audience, descriptions, networks
from notifications.batching import Batch
from notifications.encryption import Address
from notifications.errors import Gone, Refused, Undelivered
from notifications.models import Destination
from notifications.notices import Notice
from notifications.topics import Topic
from policy.cards import SharedCard, join_parts

SECRET_PREFIX = "whsec_"
MAX_RETRY_AFTER_SECONDS = 3600


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def check(url: str) -> str:
    """Raise Undelivered unless webhooks may go to this URL. Returns its host."""
    parsed = _parse(url)
    with suppress(networks.UnknownHost):  # It may not exist yet, and is checked at every send.
        networks.resolve(parsed.raw_host.decode())
    return parsed.netloc.decode()


def send(destination: Destination, batch: Batch) -> None:
    [(delivery, notice)] = batch.notices.items()
    address = Address.decrypt(destination.sealed_address)
    happened_at = notice.entry.time if notice.entry else delivery.created_at
    event = {
        "type": notice.topic,
        "timestamp": format_time(happened_at),
        "data": _describe(destination, notice),
    }
    body = json.dumps(event).encode()
    # From the occasion and not the row, so that it is the same even when a restored database sends it again.
    message_id = "msg_" + sha256(f"{destination.pk}:{notice.key}".encode()).hexdigest()[:32]
    answer = _post(_parse(address.url), body, _sign(address, message_id, body))
    status = answer.status_code
    if status == httpx.codes.GONE:
        raise Gone("The receiver answered 410 Gone, so this destination was paused.")
    if httpx.codes.is_redirect(status):
        raise Undelivered(f"The receiver answered {status}. Redirects are not followed: use the final URL.")
    if not httpx.codes.is_success(status):
        raise Undelivered(f"The receiver answered {status}.", retry_after=_read_retry_after(answer))


def _read_retry_after(answer: httpx.Response) -> timedelta:
    """The header holds seconds or a date (RFC 9110, section 10.2.3). Anything else asks for nothing."""
    value = answer.headers.get("Retry-After", "")
    until_date = (parse_http_date_safe(value) or 0) - timezone.now().timestamp()
    seconds = float(value) if value.isdecimal() else until_date
    return timedelta(seconds=min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS))


def _describe(destination: Destination, notice: Notice) -> dict[str, Any]:
    if (private := notice.approval) and not (destination.person or audience.may_read(destination, private)):
        return {"id": str(private.pk), "status": private.status, "agent": private.agent.name}
    if (question := notice.approval) and question.is_question:
        return {
            "id": str(question.pk),
            "url": question.url,
            "status": question.status,
            "cause": question.cause or None,
            "teams": question.requirements.teams,
            "expires_at": format_time(question.expires_at),
            **asdict(descriptions.describe_question(question)),
        }
    if approval := notice.approval:
        call = asdict(described := descriptions.describe_call(approval))
        del call["card"]
        return {
            "id": str(approval.pk),
            "url": approval.url,
            "status": approval.status,
            "cause": approval.cause or None,
            "revision": approval.revision,
            "risk": approval.risk,
            "teams": approval.requirements.teams,
            "expires_at": format_time(approval.expires_at),
            **call,
            **_describe_card(described.card),
        }
    if notice.topic == Topic.STOPPED:
        return asdict(descriptions.describe_stop(notice))
    if notice.topic == Topic.OBSERVATION:
        return asdict(descriptions.describe_observation(notice))
    if notice.topic == Topic.VERIFICATION_FAILED:
        return {"problem": descriptions.describe_problem(notice)}
    return {"checkpoint": descriptions.take_checkpoint()} if notice.topic == Topic.CHECKPOINT else {}


def _describe_card(card: SharedCard) -> dict[str, Any]:
    """Values go as text, since they may be cut or masked, and a reader of JSON may round a number."""
    shown = {"title": join_parts(card.title), "shown": {name: value.text for name, value in card.arguments}}
    return {key: value for key, value in shown.items() if value}


def _sign(address: Address, message_id: str, body: bytes) -> dict[str, str]:
    now = int(timezone.now().timestamp())
    content = f"{message_id}.{now}.".encode() + body
    signatures = []
    for secret in [address.secret, address.old_secret] if now < address.old_secret_ends else [address.secret]:
        key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
        signatures.append("v1," + base64.b64encode(hmac.digest(key, content, "sha256")).decode())
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": " ".join(signatures),
    }


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url)
        if (
            parsed.scheme in ("http", "https")
            and parsed.host
            and (parsed.port is None or 0 < parsed.port < 65536)
        ):
            return parsed
    raise Refused("A webhook's URL looks like https://workflows.example.com/hooks/sayso.")


def _post(url: httpx.URL, body: bytes, signed: dict[str, str]) -> httpx.Response:
    host = url.raw_host.decode()
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "User-Agent": "Sayso",
        **signed,
    }
    problem = "The receiver could not be reached."
    # No proxy from the environment, since it would look the host up again.
    with httpx.Client(verify=_tls(), timeout=settings.DELIVERY_TIMEOUT_SECONDS, trust_env=False) as client:
        for address in _one_of_each_family(networks.resolve(host)):
            pinned = url.copy_with(host=address)
            # The certificate is still checked against the name.
            extensions = {"sni_hostname": host}
            try:
                with client.stream(
                    "POST", pinned, content=body, headers=headers, extensions=extensions
                ) as answer:
                    return answer  # Its body is never read.
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    problem = "The receiver's certificate is not trusted for its host name."
            except httpx.TimeoutException:
                raise Undelivered("The receiver did not answer in time.") from None
            except httpx.TransportError:
                raise Undelivered("The receiver broke off, or did not answer in HTTP.") from None
    raise Undelivered(problem)


def _one_of_each_family(addresses: list[str]) -> list[str]:
    """A host often has an IPv6 address that cannot be reached from here. Trying them all could outlast the lease."""
    first = addresses[0]
    return [first, *[other for other in addresses if (":" in other) != (":" in first)][:1]]


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
