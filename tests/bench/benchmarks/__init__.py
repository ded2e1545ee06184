"""Each module is one benchmark: its docstring is the heading, and `async def run(bench)` measures and reports."""
