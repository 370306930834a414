"""The REST API. Views check the body, call an action and present the result."""
