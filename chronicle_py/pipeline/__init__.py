"""The way of a message, in four stages. They ask the rules what to do, and the runtime to do it."""
