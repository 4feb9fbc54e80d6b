"""A CPython workload that passes through the interpreter, json, re and sorting."""
import json
import re
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def round_trip():
    text = json.dumps([{"id": i, "name": str(i)} for i in range(2000)])
    json.loads(text)
    re.findall(r"\d+", text)
    sorted(text)


print("running", flush=True)
while time.process_time() < float(sys.argv[1]):
    fibonacci(20)
    round_trip()
