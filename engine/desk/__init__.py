"""The desk: who waits for a person, who answers them, and what happens when nobody can."""
