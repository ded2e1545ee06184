"""A throwaway Redis server on loopback."""

import subprocess
import tempfile

from tests.programs import free_port, need


class Redis:
    def __init__(self):
        self._program = need("redis-server", "install Redis")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", tempfile.gettempdir()]
        self._process = subprocess.Popen([self._program, *options], stdout=subprocess.PIPE)
        assert any(b"Ready to accept" in line for line in self._process.stdout), "Redis did not start."

    def stop(self):
        self._process.kill()
        self._process.communicate()
