"""Where jobs run: in threads, or on Ray."""
