"""What each release left on disk. The keys in these folders were made for them, and guard nothing."""
