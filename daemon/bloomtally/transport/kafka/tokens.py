"""Bearer tokens for SASL: from an OAuth server by client credentials, or signed for Amazon MSK."""

import base64
import threading
import time
import urllib.error
import urllib.request
from abc import abstractmethod
from contextlib import suppress
from http.client import HTTPException
from ssl import SSLContext
from urllib.parse import quote_plus, urlencode

import msgspec
from kafka.net.sasl.oauth import AbstractTokenProvider

from bloomtally.config.settings import OAuth
from bloomtally.errors import InputError, import_extra
from bloomtally.transport.kafka.causes import TokenError


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """All connections share a token for the first half of its life, so that none opens with one about to end."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._token = ""
        self._renew_at = 0.0

    def token(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:  # The wall clock, which goes on while a machine sleeps.
                self._token, seconds = self._fetch()
                self._renew_at = now + seconds / 2
            return self._token

    @abstractmethod
    def _fetch(self) -> tuple[str, float]:
        """A new token, and the seconds that it lasts."""


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


class _Denial(msgspec.Struct):
    error: str


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """The secret would go along to the new address."""


class ClientCredentials(_Tokens):
    """RFC 6749, section 4.4."""

    def __init__(self, settings: OAuth, context: SSLContext, timeout: float) -> None:
        super().__init__()
        settings.client_secret.read()  # A missing secret is a wrong setting, and is reported as one at once.
        self._settings = settings
        self._timeout = timeout
        self._opener = urllib.request.build_opener(_NoRedirects, urllib.request.HTTPSHandler(context=context))

    def extensions(self) -> dict[str, str]:
        return self._settings.extensions

    def _fetch(self) -> tuple[str, float]:
        url = self._settings.token_url
        try:
            with self._opener.open(self._request(), timeout=self._timeout) as response:
                grant = msgspec.json.decode(response.read(), type=_Grant, strict=False)
        except urllib.error.HTTPError as error:
            raise self._denied(error) from None
        except (OSError, HTTPException, InputError) as error:
            raise TokenError(f"no token came from {url} ({error}): check kafka.sasl") from None
        except msgspec.DecodeError:
            raise TokenError(f"{url} answered with no access_token: check kafka.sasl.token_url", True) from None
        return grant.access_token, grant.expires_in

    def _request(self) -> urllib.request.Request:
        settings = self._settings
        form = {"grant_type": "client_credentials"} | ({"scope": settings.scope} if settings.scope else {})
        pair = f"{quote_plus(settings.client_id)}:{quote_plus(settings.client_secret.read())}"
        headers = {"Accept": "application/json", "Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
        return urllib.request.Request(settings.token_url, urlencode(form).encode(), headers)

    def _denied(self, error: urllib.error.HTTPError) -> TokenError:
        reason = f"HTTP {error.code}"
        with error, suppress(OSError, HTTPException, msgspec.DecodeError):
            reason += f", {msgspec.json.decode(error.read(), type=_Denial).error!r:.80}"
        return TokenError(
            f"{self._settings.token_url} gave no token ({reason}): check client_id, client_secret and scope",
            is_final=error.code in (400, 401, 403, 404),
        )


class MskTokens(_Tokens):
    """AWS's signer finds credentials as every AWS tool does."""

    def __init__(self, region: str) -> None:
        super().__init__()
        self._region = region
        self._signer = import_extra("aws_msk_iam_sasl_signer.MSKAuthTokenProvider", "msk")

    def _fetch(self) -> tuple[str, float]:
        try:
            token, ends_ms = self._signer.generate_auth_token(self._region)
        except AttributeError:  # The signer does not check that it found any.
            raise TokenError("no AWS credentials were found: set AWS_PROFILE, or give this a role", True) from None
        except Exception as error:  # Each source of credentials has errors of its own.
            raise TokenError(f"the AWS credentials could not be used ({error})") from None
        return token, ends_ms / 1000 - time.time()
