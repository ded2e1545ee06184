"""The adapter contract, and one folder for each platform."""
