"""From findings to their causes: grouped, shrunk, located and described."""
