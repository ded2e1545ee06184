"""Skills in the Agent Skills format: reading them, and keeping them."""
