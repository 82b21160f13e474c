// A sandboxed frame has no clipboard, but it may copy what is selected.
for (const text of document.querySelectorAll("[data-copy]")) {
  const button = document.createElement("button");
  Object.assign(button, { className: "copy", textContent: "Copy", ariaLive: "polite", title: `Copy ${text.dataset.copy}` });
  const select = () => getSelection().selectAllChildren(text);
  button.addEventListener("click", () => {
    select();
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  });
  button.addEventListener("blur", () => {
    button.textContent = "Copy";
  });
  text.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    if (event.key === "a") event.preventDefault();
    if (event.key === "a" || (event.key === "c" && getSelection().isCollapsed)) select();
  });
  text.after(button);
}
