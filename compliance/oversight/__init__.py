"""Whether people are really overseeing their agents: figures, and signs that they are not."""
