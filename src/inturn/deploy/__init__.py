"""From an App to a running stack: its template, its zip, and the calls that create and delete it."""
