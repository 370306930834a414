"""What the tests share: real services, a real server, a browser and a small cast."""
