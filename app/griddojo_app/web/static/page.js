// Shows what a Visit sends, and tells it what the visitor does. It knows no game.

const SVG_TAGS = ["svg", "path"];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const LANGUAGE = navigator.language.slice(0, 2);

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** Make an element's children into these: strings, and [tag, attributes, ...children]. What can stay keeps its focus. */
function patch(parent, children) {
  children.forEach((child, index) => {
    const [tag, attributes, ...inner] = typeof child === "string" ? ["#text", {}] : child;
    let node = parent.childNodes[index];
    if (node?.nodeName.toLowerCase() !== tag || node.given.name !== attributes.name) {
      const space = `http://www.w3.org/${SVG_TAGS.includes(tag) ? "2000/svg" : "1999/xhtml"}`;
      const made = tag === "#text" ? new Text() : document.createElementNS(space, tag);
      node ? node.replaceWith(made) : parent.append(made);
      node = Object.assign(made, { given: {} });
    }
    if (tag === "#text") return void (node.data !== child && (node.data = child));
    const old = node.given;
    for (const name in { ...old, ...attributes }) {
      if (attributes[name] === old[name]) continue;
      if (name === "style") node.style.cssText = attributes.style ?? "";
      else name in attributes ? node.setAttribute(name, attributes[name]) : node.removeAttribute(name);
    }
    patch(node, inner);
    if (node.matches("select, input:not(:active)")) node.value = attributes.value;
    node.given = attributes;
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

/** Build the page in `root`. Returns `greet`, to call on each new connection, and `receive`, for each message. */
function mount(root, send, isDark) {
  const div = (name, ...children) => ["div", { class: name }, ...children];
  const boardNode = ["div", { class: "board", tabindex: 0, role: "application" }, ["canvas", {}], div("cursor")];
  patch(root, [div("bar"), div("main", div("stage", boardNode), div("panel")), div("overlay")]);
  root.classList.add("griddojo");
  root.dataset.theme = isDark ? "dark" : "light";
  const part = (name) => root.querySelector(`.${name}`);
  const [surface, cursor, canvas] = [part("board"), part("cursor"), root.querySelector("canvas")];
  let board = null, layout = null, cell = null, width = 0, resizing, showing = Promise.resolve();

  function point(at) {
    cell = at;
    cursor.hidden = cell === null || !board?.arrows || !layout;
    if (cursor.hidden) return;
    const [unit, left, top] = layout;
    const [x, y] = [left + (cell % board.cols) * unit, top + Math.floor(cell / board.cols) * unit];
    const shares = [x / canvas.width, y / canvas.height, unit / canvas.width, unit / canvas.height];
    ["left", "top", "width", "height"].forEach((side, index) => (cursor.style[side] = `${100 * shares[index]}%`));
    cursor.className = `cursor side${board.side} ${board.open.includes(cell) ? "open" : ""}`;
  }

  function cellAt(event) {
    if (!board || !layout) return null;
    const [unit, left, top] = layout, box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
    const col = Math.floor(((event.clientX - box.left) * scale - left) / unit);
    const row = Math.floor(((event.clientY - box.top) * scale - top) / unit);
    return row >= 0 && row < board.rows && col >= 0 && col < board.cols ? row * board.cols + col : null;
  }

  function measure() {
    const pixels = Math.round(surface.getBoundingClientRect().width * devicePixelRatio);
    if (pixels && pixels !== width) send({ kind: "width", number: (width = pixels) });
  }

  /** Returns whether the key meant something on the board. */
  function pressOnBoard(key) {
    if (!board?.arrows) return false;
    if (key in ARROWS && board.arrows === "slide") {
      send({ kind: "arrow", number: Object.keys(ARROWS).indexOf(key) });
    } else if (key in ARROWS) {
      const step = (at, by, count) => (cell === null ? count >> 1 : Math.min(Math.max(at + by, 0), count - 1));
      const [down, right] = ARROWS[key];
      point(step(Math.floor(cell / board.cols), down, board.rows) * board.cols + step(cell % board.cols, right, board.cols));
      surface.classList.add("keyed");
    } else if ((key === "Enter" || key === "Space") && cell !== null) {
      send({ kind: "cell", number: cell });
    } else {
      return false;
    }
    return true;
  }

  async function show(message) {
    const { looks, frame, file } = message, hadFocus = root.contains(document.activeElement);
    const decode = ([, , jpeg]) => createImageBitmap(new Blob([bytesOf(jpeg)]));
    const images = await Promise.all(frame?.parts.map(decode) ?? []);
    if (looks) {
      Object.assign(root, { lang: looks.language }).dataset.theme = looks.theme;
      part("main").style.cssText = looks.pieces;
    }
    if ("board" in message) {
      if (message.board?.cols !== board?.cols || message.board?.rows !== board?.rows) cell = null;
      board = message.board;
      surface.hidden = !board;
      part("stage").style.cssText = `--aspect: ${board?.aspect}; --cols: ${board?.cols}`;
      surface.ariaLabel = board?.label;
      measure();
    }
    if (frame) {
      if (`${frame.size}` !== `${[canvas.width, canvas.height]}`) [canvas.width, canvas.height] = frame.size;
      frame.parts.forEach(([x, y], index) => canvas.getContext("2d").drawImage(images[index], x, y));
      images.forEach((image) => image.close());
      layout = frame.layout;
    }
    for (const name of ["bar", "panel", "overlay"]) if (message[name]) patch(part(name), message[name]);
    const move = message.panel && root.querySelector(".moves [aria-pressed=true]"), list = move?.parentNode;
    if (move && move !== list.shown) list.scrollTop = (list.shown = move).offsetTop - list.clientHeight / 2 + 14;
    if (hadFocus && !root.contains(document.activeElement)) {
      (root.querySelector("select") ?? surface).focus({ preventScroll: true });
    }
    point(cell);
    if (file) {
      const href = URL.createObjectURL(new Blob([bytesOf(file[1])]));
      Object.assign(document.createElement("a"), { href, download: file[0] }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    if (message.number) send({ kind: "seen", number: message.number });
  }

  surface.onpointermove = (event) => {
    surface.classList.remove("keyed");
    point(event.pointerType === "touch" ? null : cellAt(event));
  };
  surface.onpointerleave = () => point(null);
  surface.onclick = (event) => cellAt(event) !== null && send({ kind: "cell", number: cellAt(event) });
  root.onclick = ({ target, detail: isByPointer }) => {
    const button = target.closest("button[aria-disabled=false]");
    if (button && isByPointer) surface.focus({ preventScroll: true }); // so that Space and Enter stay the board's
    if (button) send({ kind: "control", name: button.name });
  };
  root.oninput = ({ target }) => send({ kind: "control", name: target.name, number: Number(target.value) });
  root.onkeydown = (event) => {
    const key = event.key === " " ? "Space" : event.key, isChoosing = key === "Enter" || key === "Space";
    if (event.ctrlKey || event.metaKey || event.altKey || (isChoosing && event.target.matches("button"))) return;
    if (event.target.matches("select, input") && key !== "Escape") return;
    const button = root.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}" i]`);
    if (!(isChoosing && event.shiftKey) && pressOnBoard(key)) surface.focus({ preventScroll: true });
    else if (button) button.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  new ResizeObserver(() => {
    clearTimeout(resizing);
    resizing = setTimeout(measure, 100);
  }).observe(surface);
  root.tabIndex = -1;
  surface.hidden = true;

  return {
    greet() {
      width = 0;
      send({ kind: "hello", name: `${LANGUAGE} ${root.dataset.theme}` });
    },
    receive: (message) => (showing = showing.then(() => show(message)).catch(console.error)),
  };
}
