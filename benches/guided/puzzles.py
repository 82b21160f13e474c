"""Ten functions that raise on a rare input. puzzles.c has the same."""

KEY = (17, 203, 94, 8, 151, 66, 240, 129)


class SolvedError(Exception):
    pass


def magic(k: int) -> int:
    if k == 1234567:
        raise SolvedError
    return 0


def affine(k: int) -> int:
    if 3 * k + 7 == 3703708:
        raise SolvedError
    return 0


def pair(k: int, j: int) -> int:
    if k + j == 100000 and k - j == 4242:
        raise SolvedError
    return 0


def narrow(t: float) -> int:
    if 1234.5 < t < 1234.501:
        raise SolvedError
    return 0


def nested(x: list[int]) -> int:
    if len(x) >= 4 and x[0] == ord("F") and x[1] == ord("U") and x[2] == ord("Z") and x[3] == ord("Z"):
        raise SolvedError
    return 0


def keyword(x: list[int]) -> int:
    if len(x) >= 12 and bytes(x).startswith(b"HTTP/1.1") and bytes(x[8:12]) == b" 418":
        raise SolvedError
    return 0


def header(x: list[int]) -> int:
    if len(x) < 8:
        return 0
    mark = x[0] << 24 | x[1] << 16 | x[2] << 8 | x[3]
    length = x[4] | x[5] << 8
    if mark == 0xCAFED00D and length == len(x) and x[6] > 250:
        raise SolvedError
    return 0


def checksum(x: list[int]) -> int:
    total = sum((i + 1) * item for i, item in enumerate(x))
    if len(x) >= 8 and x[0] == ord("C") and total == 9999:
        raise SolvedError
    return 0


def masked(x: list[int]) -> int:
    if len(x) < 8:
        return 0
    for i in range(8):
        if x[i] ^ 0x5A != KEY[i]:
            return 0
    raise SolvedError


def machine(x: list[int]) -> int:
    state = 0
    for item in x:
        if state == 0 and item == 7:
            state = 1
        elif state == 1 and item == 200:
            state = 2
        elif state == 2 and item == 31:
            state = 3
        elif state == 3 and item == x[0] + 100:
            state = 4
        elif state == 4 and item == 99:
            raise SolvedError
        else:
            state = 0
    return 0
