import os
import time

seen = set()


def count(*values):
    return len(values)


def forgetful(n):
    seen.add(n)
    return n + (n == 3 and 2 in seen)


def bump(n):
    time.sleep(float(os.environ.get("PAUSE", "0")))
    return n + (n % 50 == 7)


def total(xs):
    return sum(xs[:5])


def node(state, event):
    if state is None:
        return 0, [{"dest": "node1", "body": {"type": "ping"}}]
    return state + 1, []
