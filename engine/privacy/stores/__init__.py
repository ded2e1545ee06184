"""What a deleted session leaves behind where no foreign key reaches.

A table with `session_id()` or `contact_id()` needs nothing here: its rows go with their owner. For anything else,
add a module with `forget(conn, session)`. It is called in the transaction that deletes a session or its archive,
just before that, with the row of `sessions` or `archives`. Files are deleted by `Eraser.scrub`.
"""
