"""The links that are no claims, and what each adds to the setup."""
