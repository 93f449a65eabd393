// Joins the page to a notebook's kernel.

export default {
  render({ model, el }) {
    const root = el.appendChild(document.createElement("div"));
    root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the keys
    const isDark = document.body.matches("[data-jp-theme-light=false], .vscode-dark, [theme=dark] *");
    const page = mount(root, (request) => model.send(request), isDark);
    model.on("msg:custom", page.receive);
    page.greet();
    return () => {
      model.off("msg:custom", page.receive);
      model.send({ kind: "leave" });
    };
  },
};
