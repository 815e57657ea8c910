from cldd_service.api.context import guarded_router

router = guarded_router("books")


@router.get("/example")
def get_example() -> dict[str, str]:
    """A made-up lender's files, by name: its applications, a challenger's scores and a policy."""
    from cldd_core.worlds.example import example_files

    return example_files()
