"""One awkward thing that a Python program may do. usage: python-cases.py CASE"""
import ctypes
import os
import sys
import threading
import time


def ready():
    print("ready", flush=True)


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(500))


def throwaway():
    """Each function is freed at once, and the next takes its address. Its line and its caller say which it is."""
    def even(function): function()
    def odd(function): function()
    ready()
    for turn in range(10**9):
        name, scope = f"made_{turn:09}", {}
        exec("\n" * (turn % 2) + f"def {name}(): return sum(range(9000))", scope)
        (odd if turn % 2 else even)(scope.pop(name))


def forking():
    def in_child(): spin(0.4)
    def from_thread():
        if os.fork() == 0:
            in_child()
            os._exit(0)
        os.wait()
    spin(0.2)
    thread = threading.Thread(target=from_thread)
    thread.start()
    thread.join()


def waiting():
    lock = threading.Lock()
    def on_lock(): lock.acquire()
    def napping(): time.sleep(1000)
    lock.acquire()
    for target in (on_lock, napping):
        threading.Thread(target=target).start()
    ready()
    sys.stdin.read()


def deep():
    def descend(left):
        return descend(left - 1) if left else (ready(), spin(1000))
    sys.setrecursionlimit(10**5)
    descend(int(sys.argv[2]))


def circular():
    """Points its own frame's link to its caller at itself. The offsets are 3.13's."""
    frame = ctypes.c_void_p.from_address(id(sys._getframe()) + 24).value
    ctypes.c_void_p.from_address(frame + 8).value = frame
    ready()
    while True:
        pass


def greenlets():
    """Each starts from a different depth, so what lies above one is left by the other."""
    from greenlet import getcurrent, greenlet
    main = getcurrent()
    def take_turns():
        while True:
            sum(range(5000))
            main.switch()
    def first(): take_turns()
    def second(): take_turns()
    one, two = greenlet(first), greenlet(second)
    sorted([0], key=lambda _: one.switch())
    ready()
    while True:
        two.switch()
        one.switch()


def brief_calls():
    """Makes a brief system call every few microseconds, and prints the percentage of its time that those took."""
    def ask(): os.access("/nonexistent/file", os.F_OK)
    def work():
        for step in range(400): pass
    clock, asking = time.perf_counter_ns, 0
    began = clock()
    while clock() - began < 4e9:
        before = clock()
        ask()
        asking += clock() - before
        work()
    with open(sys.argv[2], "w") as output:
        print(100 * asking / (clock() - began), file=output)


def napping():
    time.sleep(1.5)


def interpreters():
    from concurrent import interpreters
    inner = "def within():\n print('ready', flush=True)\n while True: pass\nwithin()"
    interpreters.create().exec(inner)


globals()[sys.argv[1]]()
