"""The kinds of stage that a spec is made of, each with the Python code that defines it."""
