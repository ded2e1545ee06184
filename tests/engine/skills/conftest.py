from tests.engine.tools.conftest import shop  # noqa: F401
