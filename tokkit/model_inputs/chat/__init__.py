"""Chats as ids. Only what the template itself writes becomes a control id."""
