"""For each line that it reads, does the same work, and prints the CPU time that this took."""
import json
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


print("running", flush=True)
for _ in sys.stdin:
    began = time.thread_time_ns()
    fibonacci(23)
    json.loads(json.dumps([{"id": i, "name": str(i)} for i in range(2000)]))
    print(time.thread_time_ns() - began, flush=True)
