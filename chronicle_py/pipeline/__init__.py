"""The way of a message: seeker, initializer, processor, post-processor. `flow` joins them."""
