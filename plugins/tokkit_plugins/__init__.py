"""The built-in plugins. Each uses only `tokkit` and `tokkit.plugin`, as any plugin does."""
