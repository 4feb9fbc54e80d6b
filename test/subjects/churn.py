"""Uses a little of a CPU until its input closes, in ever new threads and processes."""
import json
import select
import subprocess
import sys
import threading


def work():
    json.loads(json.dumps([{"id": i, "name": str(i)} for i in range(2000)]))


print("running", flush=True)
while not select.select([sys.stdin], [], [], 0.05)[0]:
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    subprocess.run("true")
