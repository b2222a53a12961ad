"""What a program holds after `app.open`: the same calls on every engine."""
