"""Snapshots, sessions and the turn loop. Knows no platform and no web framework."""
