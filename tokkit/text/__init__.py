"""Characters, regexes, and showing text safely."""
