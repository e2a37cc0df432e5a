"""The parts that `codec` and `messages` are made of."""
