"""What the engines that take turns in the program's own process share."""
