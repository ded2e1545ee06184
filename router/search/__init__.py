"""Finding sessions by their text, contact and state."""
