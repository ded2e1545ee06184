"""Attachments on their way to the model."""
