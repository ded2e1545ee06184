"""What the stand-in model does for the manual's examples."""


def using(tool, arguments, answer=None):
    """Call the tool. Then give this answer, or else repeat the tool's result."""

    async def script(exchange):
        if exchange.new_input:
            await exchange.reply_with_call(tool, arguments)
        else:
            await exchange.reply(answer or exchange.texts("tool")[-1])

    return script


async def citing_the_return_period(exchange):
    await exchange.reply("You have 30 days [1]." if "within 30 days" in exchange.told else "I do not know.")
