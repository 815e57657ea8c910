from cldd_service.api.context import guarded_router

router = guarded_router("monitors")
