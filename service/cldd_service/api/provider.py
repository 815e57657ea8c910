"""The organisation's OpenID Connect provider: who someone is, and what their groups let them do."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any
from urllib.parse import quote

import httpx2 as httpx
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oauth2.claims import JWTClaims
from joserfc.errors import JoseError

from cldd_core.errors import Forbidden, Unauthenticated, Unavailable
from cldd_core.registry.access import Caller
from cldd_core.settings import Settings

KEYS_KEPT_SECONDS = 3600  # after which a key that the provider has withdrawn is no longer trusted
CLOCK_LEEWAY_SECONDS = 60
TIMEOUT_SECONDS = 10


class _RelyingParty(OAuth2Mixin[httpx.Response], OpenIDMixin, BaseApp[httpx.Response]):
    client_cls = OAuth2Client


class Provider:
    """Nothing is fetched until it is needed, so the service's own tokens work while the provider is down."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._return_to = f"{settings.public_url}".rstrip("/") + "/sign-in/callback"
        self._kept, self._kept_since = self._new_party(), time.monotonic()

    def challenge(self) -> dict[str, str]:
        """The `url` to send a browser to, and the `state`, `nonce` and `code_verifier` that it must keep."""
        with _plain_errors():
            return self._party.create_authorization_url(self._return_to)

    def redeem(self, code: str, challenge: Mapping[str, str]) -> Caller:
        """The person for whom the provider gave a browser this code."""
        with _plain_errors():
            party = self._party
            token = party.fetch_access_token(
                self._return_to, code=code, code_verifier=challenge["code_verifier"]
            )
            claims = party.parse_id_token(token, challenge["nonce"], leeway=CLOCK_LEEWAY_SECONDS)
            if claims is None:
                raise Unauthenticated(
                    "The provider sent no ID token.", remedy="Put `openid` in CLDD_OIDC_SCOPES."
                )
            if not self._groups(claims) and "userinfo_endpoint" in party.server_metadata:
                claims.update(party.userinfo(token={**token, "userinfo": claims}))
        return self._caller(claims)

    def bearer(self, jwt: str) -> Caller:
        """The person whom a token signed by the provider names."""
        audience = self._settings.oidc_audience or self._settings.oidc_client_id
        rules: Any = {
            "iss": {"essential": True},
            "sub": {"essential": True},
            "exp": {"essential": True},
            "aud": {"essential": True, "values": [audience]},
        }
        with _plain_errors():
            claims = self._party.parse_id_token(
                {"id_token": jwt}, None, rules, JWTClaims, CLOCK_LEEWAY_SECONDS
            )
        assert claims is not None
        return self._caller(claims)

    def _caller(self, claims: Mapping[str, Any]) -> Caller:
        """The first group in the settings decides, so that nobody holds two roles or teams."""
        grants, groups = self._settings.oidc_groups or {}, self._groups(claims)
        name = next(filter(None, map(claims.get, ("name", "preferred_username", "email", "sub"))))
        grant = next((grants[group] for group in grants if group in groups), None)
        if grant is None:
            remedy = "Ask an admin which group to join. CLDD_OIDC_GROUPS lists those that have a role."
            raise Forbidden(f"{_printable(name)} is in no group that may use this service.", remedy=remedy)
        # Names change and repeat. The subject does neither.
        subject = quote(str(claims["sub"]), safe="@|:")
        return Caller(f"{_printable(name)} (oidc:{subject})", grant.role, grant.team)

    def _groups(self, claims: Mapping[str, Any]) -> list[object]:
        """The claim may be nested, as `realm_access.roles` is, or have dots in its own name."""
        claim = self._settings.oidc_groups_claim
        found: Any = claims
        for key in [claim] if claim in claims else claim.split("."):
            found = found.get(key, []) if isinstance(found, Mapping) else []
        return found if isinstance(found, list) else [found]

    @property
    def _party(self) -> _RelyingParty:
        if time.monotonic() - self._kept_since > KEYS_KEPT_SECONDS:
            self._kept, self._kept_since = self._new_party(), time.monotonic()
        return self._kept

    def _new_party(self) -> _RelyingParty:
        settings = self._settings
        return _RelyingParty(
            FrameworkIntegration("provider"),
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{settings.oidc_issuer}".rstrip("/") + "/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.oidc_scopes,
                "code_challenge_method": "S256",
                "timeout": TIMEOUT_SECONDS,
            },
        )


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        detail = f"The sign-in was not accepted: {_printable(error).rstrip('.: ')}."
        raise Unauthenticated(
            detail, field="Authorization", remedy="Sign in with the provider again."
        ) from None
    except (httpx.HTTPError, JSONDecodeError) as error:
        remedy = "Try again. If this lasts, check CLDD_OIDC_ISSUER and that the service can reach it."
        raise Unavailable(
            "The sign-in provider did not answer.", remedy=remedy, code="provider-unavailable"
        ) from error


def _printable(value: object) -> str:
    return "".join(filter(str.isprintable, str(value)))[:200]
