"""The one small edit that would make a false link true."""
