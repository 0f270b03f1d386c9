"""Links that would be taken as given, but are one slip from what a reader expects."""
