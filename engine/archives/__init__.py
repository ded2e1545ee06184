"""Archives: a session or chat as one `.json.zst`, in place of its rows."""
