"""OpenAI's `/embeddings`, with one dimension for each topic."""

from aiohttp import web

from tests.standins.base import StandIn

TOPICS = (("refund", "money"), ("tyre", "puncture"), ("open", "hours"), ("warranty", "guarantee"))


class Embeds(StandIn):
    """Also for mixing into a model's stand-in. The model `turned` has the dimensions the other way round."""

    key = "sk-embed"
    down = False

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/embeddings", self._embed)

    async def _embed(self, request):
        body = await request.json()
        if request.headers.get("Authorization") != f"Bearer {self.key}" or not all(body["input"]):
            self.violations.append(body)
        if self.down:
            return web.json_response({"error": {"message": "No credit is left."}}, status=402)
        data = []
        for place, text in enumerate(body["input"]):
            vector = [1.0 if any(word in text for word in topic) else -0.01 for topic in TOPICS]
            vector.append(-0.01 if 1 in vector else 1.0 if text.startswith("?") else -1.0)
            data.append({"index": place, "embedding": vector[::-1] if body["model"] == "turned" else vector})
        return web.json_response({"data": data[::-1], "usage": {"prompt_tokens": 1000}})
