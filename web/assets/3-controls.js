// Copy buttons, keyboard shortcuts and tidy filter URLs.
document.documentElement.classList.add("script");

document.addEventListener("click", async ({ target }) => {
  for (const open of document.querySelectorAll(".confirm[open]")) open.open = open.contains(target);
  const button = target.closest("[data-copy], [data-copy-link]");
  if (!button) return;
  const text = button.dataset.copy ?? new URL(button.dataset.copyLink, location.href).href;
  try {
    await navigator.clipboard.writeText(text);
    button.dataset.done = "Copied";
    setTimeout(() => delete button.dataset.done, 1500);
  } catch {
    // Browsers keep the clipboard from pages on plain HTTP.
    prompt("Copy this:", text);
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".confirm[open]")?.removeAttribute("open");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  const search = document.querySelector("main [name=q]") ?? document.querySelector("[name=q]");
  search?.focus();
  search?.select();
});

document.addEventListener("formdata", ({ formData }) => {
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});
