"""Measures how well a knowledge base finds answers. Run it as `python -m tests.retrieval`."""
