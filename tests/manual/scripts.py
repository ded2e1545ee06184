"""What the stand-in model does for the manual's examples."""


def using(tool, arguments, answer=None):
    """Call the tool. Then give this answer, or else repeat the tool's result."""

    async def script(exchange):
        if exchange.new_input:
            await exchange.reply_with_call(tool, arguments)
        else:
            await exchange.reply(answer or exchange.texts("tool")[-1])

    return script


citing_the_return_period = using("search_knowledge", {"query": "return a bike"}, "You have 30 days [1].")
