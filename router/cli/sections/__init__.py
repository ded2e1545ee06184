"""The sections of a file for `stellwerk apply`. Each module is one, under the module's name.

A module has `ORDER`, since lower ones are applied first, and `plan(plan, name, values)`. That checks one entry,
raises `Failed` if it is wrong, changes nothing, and gives the `Step` that will.
"""
