"""What use cases run in: the service, the caller, and the caches of models and keys."""
