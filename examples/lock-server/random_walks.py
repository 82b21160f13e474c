"""How often a random run of two trusting clients and the server has both clients hold the lock.

Each step takes one of the messages on their way or the timers that are set, all with the same chance. Nothing else is
random, and nothing is lost or doubled. On a prompt network, messages come in order and before any timer, so only the
clients' timing is random.
"""

import argparse
import random

from faults import trusting_client
from lock import Record, server

NODES = {"client1": trusting_client, "client2": trusting_client, "server1": server}


def finds_the_bug(chance: random.Random, steps: int, requests: int, is_prompt: bool) -> bool:
    states: dict[str, Record] = {name: {} for name in NODES}
    pending: list[Record] = []

    def deliver(event: Record) -> None:
        name = event["dest"]
        states[name], messages = NODES[name](states[name], event)
        for message in ({**it, "src": name} for it in messages):
            if "after" not in message or message not in pending:
                pending.append(message)

    for name in NODES:
        deliver({"dest": name, "body": {"type": "init", "params": {"requests": requests}}})
    for _ in range(steps):
        if not pending:
            break
        due = [at for at, it in enumerate(pending) if is_prompt and "after" not in it]
        deliver(pending.pop(due[0] if due else chance.randrange(len(pending))))
        if states["client1"]["holds"] and states["client2"]["holds"]:
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for steps, requests, is_prompt in [(6, 1, False), (100, 1, False), (100, 10, False), (6, 1, True), (100, 10, True)]:
        chance = random.Random(options.seed)
        found = sum(finds_the_bug(chance, steps, requests, is_prompt) for _ in range(options.walks))
        share = f"{found:,} of {options.walks:,} walks, {found / options.walks:.2%}"
        print(f"up to {steps} steps, requests = {requests}{', prompt network' * is_prompt}: {share}")


if __name__ == "__main__":
    main()
