from cldd_core.records.token import IssuedToken, Token, TokenRequest
from cldd_core.registry import tokens
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs

router = guarded_router("tokens")


@router.post("/tokens", status_code=201, openapi_extra=needs(Permission.ADMINISTER))
def create_token(db: Db, caller: Who, request: TokenRequest) -> IssuedToken:
    return tokens.issue(db, caller, request)


@router.get("/tokens", openapi_extra=needs(Permission.ADMINISTER))
def list_tokens(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[Token]:
    return tokens.list_tokens(db, caller, limit, offset)


@router.post("/tokens/{token_id}/revoke", openapi_extra=needs(Permission.ADMINISTER))
def revoke_token(db: Db, caller: Who, token_id: Id) -> Token:
    return tokens.revoke(db, caller, token_id)
