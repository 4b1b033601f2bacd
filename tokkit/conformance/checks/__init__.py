"""The built-in checks. They are listed on every `tokkit.load`, so they import little."""
