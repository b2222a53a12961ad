"""The engine for SQS FIFO, Lambda and DynamoDB. Nothing in this package is public."""
