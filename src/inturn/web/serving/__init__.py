"""Who may call, and the two ways to serve: a process with uvicorn, or a function for each request."""
