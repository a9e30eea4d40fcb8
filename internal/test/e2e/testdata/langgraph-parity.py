"""Usage: langgraph-parity.py URL KEY

Uses a server through LangGraph's Python SDK, and prints what came back at each step, as one JSON object.
"""

import json
import sys
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx
from langgraph_sdk.client import SyncLangGraphClient

URL, KEY = sys.argv[1:]
AGENT = "agent"
HEADERS = ["content-location", "location"]
LOOK = 'look {"n":1}'
PAY = 'pay {"n":1}'
steps = {}


def say(text, **more):
    return {"messages": [{"role": "user", "content": text, **more}]}


def missing():
    return str(uuid.uuid4())


def events_of(stream):
    return [{"event": part.event, "data": part.data, "id": part.id} for part in stream]


class Caller:
    """A client that notes the answer to each step."""

    def __init__(self):
        hooks = {"response": [self.note_head]}
        self.http = httpx.Client(base_url=URL, headers={"x-api-key": KEY}, timeout=90, event_hooks=hooks)
        self.sdk = SyncLangGraphClient(self.http)
        self.threads = self.sdk.threads
        self.runs = self.sdk.runs
        self.head = {}

    def note_head(self, response):
        # The SDK may follow a step's request with others of its own.
        if self.head:
            return
        self.head = {"status": response.status_code}
        self.head.update({name: response.headers[name] for name in HEADERS if name in response.headers})

    def step(self, name, call, *args, **options):
        self.head = {}
        seen = {}
        try:
            result = call(*args, **options)
            if isinstance(result, Iterator):
                result = events_of(result)
                seen["events"] = result
            else:
                seen["body"] = result
        except httpx.HTTPStatusError as error:
            result = None
            is_json = "json" in error.response.headers.get("content-type", "")
            seen["refusal"] = error.response.json() if is_json else error.response.text
        steps[name] = self.head | seen
        return result

    def thread(self):
        return self.threads.create()["thread_id"]


def server(c):
    c.step("ok", c.sdk.http.get, "/ok")
    c.step("info", c.sdk.http.get, "/info")
    assistants = c.sdk.assistants
    found = c.step("assistants search", assistants.search)
    assistant = found[0]["assistant_id"] if found else missing()
    c.step("assistants search by graph", assistants.search, graph_id=AGENT)
    c.step("assistants search by another graph", assistants.search, graph_id="other")
    c.step("assistants count", assistants.count)
    c.step("assistant get", assistants.get, assistant)
    c.step("assistant graph", assistants.get_graph, assistant)
    c.step("assistant schemas", assistants.get_schemas, assistant)
    c.step("assistant subgraphs", assistants.get_subgraphs, assistant)
    c.step("assistant versions", assistants.get_versions, assistant)
    c.step("error: no such assistant", assistants.get, missing())
    c.step("run by assistant id", c.runs.wait, c.thread(), assistant, input=say("hi"))


def threads(c):
    mark = {"mark": missing()}
    thread = c.step("thread create", c.threads.create, metadata=mark)["thread_id"]
    c.step("thread create again", c.threads.create, thread_id=thread, if_exists="do_nothing")
    c.step("error: thread exists", c.threads.create, thread_id=thread)
    c.step("new thread state", c.threads.get_state, thread)
    c.step("new thread history", c.threads.get_history, thread)
    c.step("wait", c.runs.wait, thread, AGENT, input=say(LOOK, id="mine"))
    c.step("thread get", c.threads.get, thread)
    c.step("thread state", c.threads.get_state, thread)
    c.step("thread history", c.threads.get_history, thread, limit=2)
    c.step("thread update", c.threads.update, thread, metadata={"title": "A title"})
    c.step("thread search", c.threads.search, metadata=mark)
    c.step("thread search by graph", c.threads.search, metadata=mark | {"graph_id": AGENT})
    c.step("thread search by another graph", c.threads.search, metadata=mark | {"graph_id": "other"})
    c.step("thread search by status", c.threads.search, metadata=mark, status="busy")
    c.step("thread delete", c.threads.delete, thread)
    c.step("error: deleted thread", c.threads.get, thread)


def mode(name):
    def stream(c):
        c.step("stream " + name, c.runs.stream, c.thread(), AGENT, input=say(LOOK), stream_mode=name)

    return stream


def approvals(c):
    thread = c.thread()
    c.step("wait interrupted", c.runs.wait, thread, AGENT, input=say(PAY))
    c.step("interrupted thread", c.threads.get, thread)
    c.step("interrupted state", c.threads.get_state, thread)
    c.step("interrupted history", c.threads.get_history, thread, limit=1)
    c.step("interrupted runs", c.runs.list, thread)
    c.step("approve", c.runs.wait, thread, AGENT, command={"resume": {"decisions": [{"type": "approve"}]}})
    c.step("error: nothing to resume", c.runs.wait, thread, AGENT, command={"resume": {"decisions": []}})


def decision(choice):
    def decide(c):
        thread = c.thread()
        modes = ["values", "updates"]
        name = choice["type"]
        events = c.step("stream before " + name, c.runs.stream, thread, AGENT, input=say(PAY), stream_mode=modes)
        interrupt = events[-1]["data"]["__interrupt__"][0]["id"]
        resume = {"resume": {interrupt: {"decisions": [choice]}}}
        c.step("stream " + name, c.runs.stream, thread, AGENT, command=resume, stream_mode=modes)

    return decide


def background(c):
    thread = c.thread()
    options = {"stream_mode": ["values"], "stream_resumable": True, "metadata": {"from": "a page"}}
    run = c.step("run create", c.runs.create, thread, AGENT, input=say(LOOK), **options)
    run = run["run_id"] if run else missing()
    c.step("run join", c.runs.join, thread, run)
    c.step("run get", c.runs.get, thread, run)
    c.step("run list", c.runs.list, thread)
    c.step("run list by status", c.runs.list, thread, status="error")
    c.step("rejoin from the start", c.runs.join_stream, thread, run, last_event_id="-1")
    c.step("rejoin with no id", c.runs.join_stream, thread, run)
    c.step("error: cancel an ended run", c.runs.cancel, thread, run)
    c.step("error: no such run", c.runs.get, thread, missing())
    c.step("error: join no such run", c.runs.join, thread, missing())
    c.step("error: rejoin no such run", c.runs.join_stream, thread, missing())
    c.step("error: cancel no such run", c.runs.cancel, thread, missing())


def resumable(c):
    thread = c.thread()
    events = c.step("stream resumable", c.runs.stream, thread, AGENT, input=say(LOOK), stream_resumable=True)
    run = events[0]["data"]["run_id"]
    c.step("rejoin in the middle", c.runs.join_stream, thread, run, last_event_id=events[-2]["id"])


def status_of(c, thread):
    return {"status": c.threads.get(thread)["status"]}


def busy(c):
    thread = c.thread()
    stream = c.runs.stream(thread, AGENT, input=say("hold {}"), stream_mode="updates")
    run = next(stream).data["run_id"]
    next(stream)
    c.step("busy thread", status_of, c, thread)
    c.step("running run", c.runs.get, thread, run)
    c.step("error: thread is busy", c.runs.wait, thread, AGENT, input=say("hi"), multitask_strategy="reject")
    c.step("run cancel", c.runs.cancel, thread, run, wait=True)
    steps["cancelled stream"] = {"events": events_of(stream)}
    c.step("cancelled run", c.runs.get, thread, run)
    c.step("cancelled thread", status_of, c, thread)


def no_thread(c):
    c.step("wait with no thread", c.runs.wait, None, AGENT, input=say("hi"))
    c.step("stream with no thread", c.runs.stream, None, AGENT, input=say("hi"))
    c.step("create with no thread", c.runs.create, None, AGENT, input=say("hi"))
    c.step("wait makes its thread", c.runs.wait, missing(), AGENT, input=say("hi"), if_not_exists="create")


def failures(c):
    thread = c.thread()
    c.step("wait fails", c.runs.wait, thread, AGENT, input=say("break"), raise_error=False)
    c.step("failed thread", c.threads.get, thread)
    c.step("failed state", c.threads.get_state, thread)
    runs = c.step("failed runs", c.runs.list, thread)
    c.step("join a failed run", c.runs.join, thread, runs[0]["run_id"] if runs else missing())
    c.step("stream fails", c.runs.stream, c.thread(), AGENT, input=say("break"))


def refusals(c):
    c.step("error: thread id is no UUID", c.threads.get, "x")
    c.step("error: new thread id is no UUID", c.threads.create, thread_id="x")
    c.step("error: state of no thread", c.threads.get_state, missing())
    c.step("error: history of no thread", c.threads.get_history, missing())
    c.step("error: update no thread", c.threads.update, missing(), metadata={"a": 1})
    c.step("error: delete no thread", c.threads.delete, missing())
    c.step("error: runs of no thread", c.runs.list, missing())
    c.step("error: run on no thread", c.runs.wait, missing(), AGENT, input=say("hi"))
    c.step("error: unknown mode", c.runs.stream, c.thread(), AGENT, input=say("hi"), stream_mode="x")
    c.step("error: unknown assistant", c.runs.wait, c.thread(), "other", input=say("hi"))
    c.step("error: unknown status", c.threads.search, status="x")
    c.step("error: unknown route", c.sdk.http.get, "/nothing")
    c.step("error: body is no JSON", lambda: c.http.post("/threads", content="{").raise_for_status())


parts = [server, threads, approvals, background, resumable, busy, no_thread, failures, refusals]
parts += [mode(name) for name in ["values", "updates", "messages-tuple", "custom", "tools"]]
parts += [
    decision({"type": "edit", "edited_action": {"name": "pay", "args": {"n": 2}}}),
    decision({"type": "reject", "message": "No."}),
]
# The parts run side by side, because the real server looks at its queue only twice a second.
with ThreadPoolExecutor(len(parts)) as pool:
    results = [pool.submit(part, Caller()) for part in parts]
json.dump(steps, sys.stdout, sort_keys=True)
for result in results:
    result.result()
