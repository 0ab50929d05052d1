"""What happens: engines, exact small chains and stored studies."""
