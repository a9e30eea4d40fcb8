// A chat page that calls useStream with the options of LangChain's agent-chat-ui, and rejoins a run after a reload.
// The address has the API's origin, the thread, and "plain" to do without the history. The token is in localStorage.
import { useEffect, useMemo, useState } from "react";
import { createRoot } from "react-dom/client";
import { useStream } from "@langchain/langgraph-sdk/react";

const address = new URL(location.href);
const streamOptions = { streamMode: ["values"], streamSubgraphs: true, streamResumable: true };

function textOf(message) {
  return typeof message.content === "string" ? message.content : message.content.map((part) => part.text).join("");
}

// placeholdersFor makes up a result for each call that waits, as agent-chat-ui does when the person writes on.
function placeholdersFor(messages) {
  return (messages.at(-1)?.tool_calls ?? []).map((call) => ({
    type: "tool",
    id: `do-not-render-${crypto.randomUUID()}`,
    tool_call_id: call.id,
    name: call.name,
    content: "Handled.",
  }));
}

function Threads({ stream, open }) {
  const [threads, setThreads] = useState([]);
  useEffect(() => {
    stream.client.threads.search({ metadata: { graph_id: "agent" }, limit: 100 }).then(setThreads, console.error);
  }, [stream.client, stream.isLoading]);
  return (
    <nav>
      <button onClick={() => open(null)}>New thread</button>
      {threads.map((thread) => (
        <a key={thread.thread_id} onClick={() => open(thread.thread_id)}>
          {thread.metadata.title ?? thread.values.messages[0]?.content}
        </a>
      ))}
    </nav>
  );
}

function Branches({ stream, branch, branchOptions }) {
  if (!branchOptions || branchOptions.length < 2) {
    return null;
  }
  const index = branchOptions.indexOf(branch);
  return (
    <span>
      <button onClick={() => stream.setBranch(branchOptions[index - 1] ?? branch)}>Previous</button>
      {index + 1} of {branchOptions.length}
    </span>
  );
}

function Message({ stream, message }) {
  const metadata = stream.getMessagesMetadata(message);
  const options = { ...streamOptions, checkpoint: metadata?.firstSeenState?.parent_checkpoint };
  const edit = () => stream.submit({ messages: [{ type: "human", content: prompt() }] }, options);
  const images = Array.isArray(message.content) ? message.content.filter((part) => part.type === "image") : [];
  return (
    <div className={message.type} id={message.id}>
      <p>{textOf(message) || message.tool_calls?.map((call) => `Calls ${call.name}`).join(", ")}</p>
      {images.map((image, index) => <img key={index} src={`data:${image.mimeType};base64,${image.data}`} />)}
      {message.type === "ai" && <button onClick={() => stream.submit(undefined, options)}>Again</button>}
      {message.type === "human" && <button onClick={edit}>Edit</button>}
      <Branches stream={stream} {...metadata} />
    </div>
  );
}

function Approval({ stream }) {
  const requests = stream.interrupt?.value?.action_requests;
  if (!requests) {
    return null;
  }
  const decisions = requests.map(() => ({ type: "approve" }));
  return (
    <aside>
      <p>{requests.map((request) => request.description).join("\n")}</p>
      <button onClick={() => stream.submit({}, { command: { resume: { decisions } } })}>Approve</button>
      <button onClick={() => stream.submit({}, { command: { goto: "__end__" } })}>Resolve</button>
    </aside>
  );
}

function Composer({ stream, checkpoint }) {
  function send(form) {
    const content = [{ type: "text", text: form.get("text") }, ...(window.attached?.splice(0) ?? [])];
    window.sentID = crypto.randomUUID();
    const messages = [...placeholdersFor(stream.messages), { id: window.sentID, type: "human", content }];
    const optimisticValues = (values) => ({ ...values, messages: [...(values.messages ?? []), ...messages] });
    stream.submit({ messages }, { ...streamOptions, optimisticValues, checkpoint });
  }
  function submit(event) {
    event.preventDefault();
    send(new FormData(event.target));
    event.target.reset();
  }
  return (
    <form onSubmit={submit}>
      <input name="text" />
      {stream.isLoading ? <button key="stop" type="button" onClick={stream.stop}>Stop</button> : <button>Send</button>}
    </form>
  );
}

function Page() {
  const [threadId, setThreadId] = useState(address.searchParams.get("thread") || null);
  const [custom, setCustom] = useState([]);
  const defaultHeaders = useMemo(() => ({ Authorization: `Bearer ${localStorage.token}` }), []);
  const withHistory = !address.searchParams.has("plain");
  function open(id) {
    address.searchParams.set("thread", id ?? "");
    history.replaceState(null, "", address);
    setThreadId(id);
  }
  const stream = useStream({
    apiUrl: address.searchParams.get("api"),
    assistantId: "agent",
    defaultHeaders,
    threadId,
    onThreadId: open,
    fetchStateHistory: withHistory,
    reconnectOnMount: true,
    onCustomEvent: (event) => setCustom((earlier) => [...earlier, event.message ?? event.data.message]),
  });
  window.stream = stream;
  const shown = stream.messages.filter((message) => !message.id.startsWith("do-not-render-"));
  // Earlier versions of the SDK name the history's head in every run, so this page does too.
  const head = withHistory ? stream.history.at(-1)?.checkpoint : undefined;
  return (
    <>
      <Threads stream={stream} open={open} />
      <main>
        {shown.map((message) => <Message key={message.id} stream={stream} message={message} />)}
        <Approval stream={stream} />
        <small id="tools">{stream.toolProgress.map((tool) => `${tool.name}: ${tool.state}`).join(", ")}</small>
        <small id="custom">{custom.join(" ")}</small>
        <strong>{stream.error?.message}</strong>
        <Composer stream={stream} checkpoint={head && { ...head }} />
      </main>
    </>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(<Page />);
