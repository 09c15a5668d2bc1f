from tests.review.fakes import db, fakes, opened, write  # noqa: F401
