from tests.services.loopback import registries  # noqa: F401
