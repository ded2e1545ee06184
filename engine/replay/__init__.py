"""Running past turns and cases on the draft, and the checks that can hold a publish back."""

CHANNEL = "@replay"
"""Of the sessions in which such turns run. Each holds one turn, and is deleted once its result is stored."""
