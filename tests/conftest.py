import os
from pathlib import Path

import pytest
from hypothesis import settings

# One thread per fit, as in a worker. Set before any numerical library loads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public credit data sets."""
    folder = os.environ.get("CLDD_TEST_DATA")
    if not folder:
        pytest.skip("CLDD_TEST_DATA does not name the folder of real credit data")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip fails, so that a missing program cannot pass for a green run."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
