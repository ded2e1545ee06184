from tests.engine.chats.conftest import chat  # noqa: F401
