"""The client that the paper describes."""

from lock import Record, Step, client


def trusting_client(state: Record, event: Record) -> Step:
    """Takes any grant for the lock, even one that it has given up waiting for."""
    if event["body"]["type"] == "grant":
        state = {**state, "request": event["body"]["in_reply_to"]}
    return client(state, event)
