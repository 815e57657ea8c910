from cldd_core.books.spec import BookSpec

__all__ = ["BookSpec"]
