"""The API's reference, drawn from its OpenAPI document."""

from collections import defaultdict
from typing import Any

from fastapi import Request, Response

from cldd_service.web.api_examples import curl
from cldd_service.web.site import open_router, show

router = open_router()


@router.get("/docs")
def reference(request: Request) -> Response:
    document = request.app.openapi()
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            example = curl(path) if method == "post" else None
            shown = {"method": method, "path": path, "example": example, **operation}
            groups[operation.get("tags", ["other"])[0]].append(shown)
    return show(
        request,
        "api_docs.html",
        info=document["info"],
        groups=groups,
        schemas=document["components"]["schemas"],
    )
