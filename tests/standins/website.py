"""A customer's website, whose style sheet and Content-Security-Policy are as unkind to a widget as they can be."""

from aiohttp import web

from tests.standins.base import StandIn

STYLE = """
* { font: italic 22px serif !important; color: #222 !important; letter-spacing: 1px; box-sizing: content-box }
button, iframe, svg, stellwerk-chat { display: none !important }
#help { height: 500px; max-width: 600px }
"""


class Website(StandIn):
    """Its host is `localhost`, so to a browser it is another site than a server on 127.0.0.1."""

    def __init__(self, server_url):
        super().__init__()
        self.server_url = server_url
        self.snippet = ""
        self.app.router.add_get("/", self._page)
        self.app.router.add_get("/style.css", self._style)
        self.app.router.add_get("/favicon.ico", self._style)

    @property
    def origin(self):
        return self.url.replace("127.0.0.1", "localhost")

    async def _page(self, request):
        ours = self.server_url
        policy = f"default-src 'self'; script-src {ours}; connect-src {ours}; frame-src {ours}; "
        html = (
            '<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">'
            f'<link rel="stylesheet" href="/style.css">{self.snippet}<main><h1>Shop</h1><div id="help"></div></main>'
        )
        headers = {"Content-Security-Policy": policy + "require-trusted-types-for 'script'"}
        return web.Response(text=html, content_type="text/html", headers=headers)

    async def _style(self, request):
        return web.Response(text=STYLE, content_type="text/css")


class Shop(StandIn):
    """A site without a policy, which serves the texts in `pages` by path. A browser may keep them for Back."""

    def __init__(self):
        super().__init__()
        self.pages = {"/favicon.ico": ""}
        self.app.router.add_get("/{path:.*}", self._page)

    async def _page(self, request):
        if request.path not in self.pages:
            raise web.HTTPNotFound
        kind = "text/javascript" if request.path.endswith(".js") else "text/html"
        return web.Response(text=self.pages[request.path], content_type=kind)
