"""One module for each command. Its function `command` may return an exit status."""
