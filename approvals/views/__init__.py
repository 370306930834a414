"""The pages. Views read a form, call an action and show the result."""
