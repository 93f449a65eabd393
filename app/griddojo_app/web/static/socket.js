// Joins the page to the server, and does so again whenever the connection breaks.

const FINAL = 4000;
const MOST_TABS = 32;
const root = document.querySelector("div");
let socket;
const send = (request) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
const page = mount(root, send, matchMedia("(prefers-color-scheme: dark)").matches);

function connect(delay) {
  const address = new URL(location.href.split("#")[0].replace("http", "ws"));
  const known = { language: LANGUAGE, tab: sessionStorage.visitor ?? "", browser: localStorage.visitors ?? "" };
  for (const name in known) address.searchParams.set(name, known[name]);
  socket = new WebSocket(address);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.visitor) {
      sessionStorage.visitor = message.visitor;
      const keys = new Set([message.visitor, ...(localStorage.visitors?.split(",") ?? [])]);
      localStorage.visitors = [...keys].slice(0, MOST_TABS).join(",");
      root.classList.remove("is-offline");
      delay = 250;
      page.greet();
    } else if (message.farewell) {
      page.receive({ board: null, bar: [], panel: [], overlay: [["p", { class: "toast", role: "alert" }, message.farewell]] });
    } else {
      page.receive(message);
    }
  };
  socket.onclose = ({ code }) => {
    if (code === FINAL) return;
    root.classList.add("is-offline");
    // A server that was started anew has another token, and its refusal says so.
    fetch(location.href, { method: "HEAD" }).then(({ status }) => status === 403 && location.reload(), () => {});
    setTimeout(connect, delay, Math.min(2 * delay, 3000));
  };
}

connect(250);
root.focus();
