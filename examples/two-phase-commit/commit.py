"""Two-phase commit, as Gray and Lamport specify it.

What a node may do of its own accord is a timer. Each is set again whenever it fires, so timers tell no states apart.
"""

from typing import Any

Record = dict[str, Any]


def timer(event: Record, kind: str) -> Record:
    return {"dest": event["dest"], "body": {"type": kind}, "after": 1}


def resource(state: str, event: Record) -> tuple[str, list[Record]]:
    kind = event["body"]["type"]
    if kind == "init":
        return "working", [timer(event, "prepare"), timer(event, "give_up")]
    if kind == "commit":
        return "committed", []
    if kind == "abort":
        return "aborted", []
    again = timer(event, kind)
    if state != "working":
        return state, [again]
    if kind == "prepare":
        return "prepared", [again, {"dest": "manager1", "body": {"type": "prepared"}}]
    return "aborted", [again]


def manager(state: Record, event: Record) -> tuple[Record, list[Record]]:
    kind = event["body"]["type"]
    if kind == "init":
        prepared = {name: False for name in event["body"]["node_ids"] if name != event["dest"]}
        return {"decision": None, "prepared": prepared}, [timer(event, "decide"), timer(event, "give_up")]
    if kind == "prepared":
        if state["decision"] is None:
            state = {**state, "prepared": {**state["prepared"], event["src"]: True}}
        return state, []
    again = timer(event, kind)
    if state["decision"] is not None or (kind == "decide" and not all(state["prepared"].values())):
        return state, [again]
    decision = "commit" if kind == "decide" else "abort"
    orders = [{"dest": name, "body": {"type": decision}} for name in state["prepared"]]
    return {**state, "decision": decision}, [again, *orders]
