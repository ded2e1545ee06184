"""The ways in which a test can make a send go wrong, for the stand-ins of LiveChat and the help desks."""

from aiohttp import web

from tests.standins.base import StandIn


class Sending(StandIn):
    def __init__(self):
        super().__init__()
        self.down = self.down_after_drop = False
        self.blocked = set()
        self.throttled = {}
        """By chat, the wait that its next send is told."""
        self.dropped = {}
        """By chat, whether its next send arrives before the connection closes."""
        self.files = {}
        self.not_stored = []
        """The statuses of the next downloads, as from a store that the file has yet to reach."""
        self.app.router.add_get("/files/{number}/{name}", self._file)

    def serve(self, file):
        self.files[number := str(len(self.files))] = file
        return f"{self.url}/files/{number}/{file.name}"

    def hang_up(self, request):
        request.transport.close()
        self.down |= self.down_after_drop
        return web.Response()

    async def _file(self, request):
        if {"authorization", "api-access-token", "api_access_token"} & {name.lower() for name in request.headers}:
            self.violations.append("A download carried a token.")
        if self.not_stored:
            return web.Response(status=self.not_stored.pop(0))
        file = self.files[request.match_info["number"]]
        return web.Response(body=file.content, content_type=file.media_type)
