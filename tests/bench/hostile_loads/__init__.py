"""The loads of the benchmark `strangers`, one in each module.

A module has `async def load(site)`, and the first line of its docstring names it in the report. It may have
`SETTINGS` for the server. Each load gets a new server, on which the agent "shop" is not yet published and the profile
"main" not yet saved. `site.model` is a paced model of the load's own. A load asserts that it got what it should.
"""
