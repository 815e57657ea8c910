"""A real OpenID Connect provider, Django OAuth Toolkit, with a few people in it. It runs as a process."""

import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import free_port, running

PASSWORD = "correct horse"
SECRET = "a secret of the client"
PEOPLE = {
    "ana": ("Ana Ruiz", ["staff", "card-models", "model-validation"]),
    "ben": ("Ben Okafor", ["card-models"]),
    "cy": ("Cy Tan", ["staff"]),
}
CLIENTS = ("cldd", "another-application")
_FORM = '<form method="post"><input name="username"><input name="password"><button>Continue</button></form>'

urlpatterns = []


@contextmanager
def provider(folder, callback):
    """The issuer's address."""
    port = free_port()
    command = [sys.executable, "-m", __name__, folder, str(port), callback]
    with running(command, port, cwd=Path(__file__).parents[2]):
        yield f"http://127.0.0.1:{port}/o"


def main(folder, port, callback):
    import django
    from django.conf import settings
    from joserfc.jwk import RSAKey

    settings.configure(
        SECRET_KEY="tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="__main__",
        LOGIN_URL="/login",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/provider.sqlite"}},
        INSTALLED_APPS=[
            *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")),
            "oauth2_provider",
        ],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": RSAKey.generate_key(2048).as_pem(private=True).decode(),
            "SCOPES": dict.fromkeys(("openid", "profile", "email"), "Who you are"),
            "OAUTH2_VALIDATOR_CLASS": "__main__.validator",
        },
    )
    django.setup()
    _fill(callback)
    _serve(int(port))


def _fill(callback):
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from oauth2_provider.models import Application

    call_command("migrate", verbosity=0)
    for login, (name, groups) in PEOPLE.items():
        person = User.objects.create_user(login, password=PASSWORD, first_name=name)
        person.groups.set(Group.objects.get_or_create(name=group)[0] for group in groups)
    for client in CLIENTS:
        Application.objects.create(
            client_id=client,
            client_secret=SECRET,
            client_type="confidential",
            authorization_grant_type="authorization-code",
            redirect_uris=callback,
            algorithm="RS256",
            skip_authorization=True,
        )


def _serve(port):
    from django.contrib import auth
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, HttpResponseRedirect
    from django.urls import include, path
    from oauth2_provider.oauth2_validators import OAuth2Validator

    class WithGroups(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            return {
                "name": request.user.first_name,
                "groups": [group.name for group in request.user.groups.all()],
            }

        def get_userinfo_claims(self, request):
            claims = super().get_userinfo_claims(request)
            return {**claims, "realm_access": {"roles": claims["groups"]}}

    def login(request):
        if person := auth.authenticate(**request.POST.dict()):
            auth.login(request, person)
            return HttpResponseRedirect(request.GET["next"])
        return HttpResponse(_FORM)

    globals()["validator"] = WithGroups
    urlpatterns.extend([path("login", login), path("o/", include("oauth2_provider.urls"))])
    run("127.0.0.1", port, get_wsgi_application(), threading=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
