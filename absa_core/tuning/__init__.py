"""Teaches an encoder's top layers a task's labels, before a network is trained on its features."""
