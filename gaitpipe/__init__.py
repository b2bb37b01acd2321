"""Recognise enrolled people by their walk."""
