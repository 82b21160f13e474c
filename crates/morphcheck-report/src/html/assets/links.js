document.addEventListener("click", (event) => {
  const target = document.getElementById(event.target.closest("a")?.getAttribute("href").slice(1));
  if (target?.matches("summary")) target.parentElement.open = true;
  // In a notebook's frame, a link to a place on the page would load the notebook's own address.
  if (!target || location.protocol !== "about:") return;
  event.preventDefault();
  target.scrollIntoView();
});
