from tests.llm.loopback import models, provider  # noqa: F401
from tests.services.loopback import registries  # noqa: F401
