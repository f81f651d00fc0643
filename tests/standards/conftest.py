import pytest

from ascharted.core import settings


@pytest.fixture(autouse=True)
def default_settings():
    yield
    settings.use(None)
