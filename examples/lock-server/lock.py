"""A lock server, and a client that gives up when its grant is slow to come."""

from typing import Any

Record = dict[str, Any]
Step = tuple[Record, list[Record]]

PATIENCE = 5
WORK = 1


def to_server(**body: object) -> Record:
    return {"dest": "server1", "body": body}


def timer(event: Record, after: int, **body: object) -> Record:
    return {"dest": event["dest"], "body": body, "after": after}


def ask_again(state: Record, event: Record) -> Step:
    """Makes the next request, if any is left. Requests are numbered down to 1."""
    number = state["request"] - 1
    asking = [to_server(type="request", msg_id=number), timer(event, PATIENCE, type="timeout", request=number)]
    return {"request": number, "waits": number > 0, "holds": False}, asking if number > 0 else []


def client(state: Record, event: Record) -> Step:
    body = event["body"]
    if body["type"] == "init":
        return ask_again({"request": body["params"].get("requests", 1) + 1}, event)
    if body["type"] == "grant":
        if body["in_reply_to"] != state["request"]:
            # It has given this request up, but its release may have overtaken the request.
            return state, [to_server(type="release", request=body["in_reply_to"])]
        return {**state, "waits": False, "holds": True}, [timer(event, WORK, type="done")]
    if body["type"] == "timeout" and (state["holds"] or body["request"] != state["request"]):
        return state, []
    following, messages = ask_again(state, event)
    return following, [to_server(type="release", request=state["request"]), *messages]


def server(state: Record, event: Record) -> Step:
    """The first in the queue has the lock."""
    body = event["body"]
    if body["type"] == "init":
        return {"queue": []}, []
    before = state["queue"]
    if body["type"] == "request":
        claim = {"client": event["src"], "request": body["msg_id"]}
        queue = before if claim in before else [*before, claim]
    else:
        queue = [it for it in before if it != {"client": event["src"], "request": body["request"]}]
    grants = [{"dest": it["client"], "body": {"type": "grant", "in_reply_to": it["request"]}} for it in queue[:1]]
    return {"queue": queue}, grants if queue[:1] != before[:1] else []
