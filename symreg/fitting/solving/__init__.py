"""From a sample to a solved regression, as accurately as the data allows."""
