"""Swaps between known chains every few microseconds, through C, generators, coroutines and threads.

Each function calls only those that start with its own letter, so a stack that mixes letters never ran.
usage: swapping.py SECONDS [THREADS]
"""
import asyncio
import functools
import sys
import threading
import time


def a_leaf():
    total = 0
    for step in range(60): total += step  # a_leaf
    return total


def a_middle():
    return a_leaf()  # a_middle


def a_outer():
    return a_middle()  # a_outer


class BShelf:
    def __init__(self):
        sorted((3, 1, 2), key=self.b_key)  # BShelf.__init__

    def b_key(self, item):
        for step in range(20): item += step  # BShelf.b_key
        return item


def b_outer():
    return BShelf()  # b_outer


def c_inner():
    for item in range(3):
        for step in range(20): item += step  # c_inner
        yield item


def c_relay():
    yield from c_inner()  # c_relay


def c_outer():
    return sum(c_relay())  # c_outer


def d_größe(total, step):
    for more in range(20): total += more  # d_größe
    return total


def d_大小():
    return functools.reduce(d_größe, range(4))  # d_大小


async def e_inner():
    for step in range(300): step += 1  # e_inner
    await asyncio.sleep(0)


async def e_outer():
    for turn in range(10):
        await e_inner()  # e_outer


def swap(seconds):
    end = time.monotonic() + seconds
    loop = asyncio.new_event_loop()
    while time.monotonic() < end:
        for turn in range(50):
            a_outer()
            b_outer()
            c_outer()
            d_大小()
        loop.run_until_complete(e_outer())


others = [
    threading.Thread(target=swap, args=(float(sys.argv[1]),), daemon=True)
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
]
for thread in others:
    thread.start()
print("ready", flush=True)
swap(float(sys.argv[1]))
