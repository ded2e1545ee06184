"""Export and erasure of one contact, and retention."""
