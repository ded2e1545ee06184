"""The guards on the way of the model's text to the contact: on its links, and on repeating the persona."""
