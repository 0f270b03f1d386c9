"""What each name in a formula means."""
