"""Other libraries' interfaces, running on tokkit."""

from tokkit.support.lazy import deferred

if deferred(__name__, extra="transformers"):
    from tokkit.drop_in.accelerated.tokenizer import accelerate

__all__ = ["accelerate"]
