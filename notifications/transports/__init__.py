"""The ways out. Each has `send(destination, batch)`, which returns only if the message was accepted."""
