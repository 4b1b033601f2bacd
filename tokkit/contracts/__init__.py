"""The base classes of plugins and the requests that they get; `tokkit.plugin` exports them."""
