"""The engines. Each loads, commits and delivers, and leaves every rule to `core`."""
