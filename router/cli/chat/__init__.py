"""The parts of `stellwerk chat`."""
