// Conveniences only: every page works without them.

async function copy(button) {
  const code = button.parentElement.querySelector("pre");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(code.textContent);
  } else {
    // Browsers offer no clipboard over plain HTTP, except on localhost.
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".menu[open]");
  if (key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[name=findings]")) box.checked = target.checked;
  }
});

// Leave empty filters out of the address, so that it is fit to share.
for (const form of document.querySelectorAll("form.filters")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

// Open a log at its line, without moving the page.
const log = document.querySelector(".log");
const line = log && document.getElementById(log.dataset.opensAt);
if (line) log.scrollTop = line.offsetTop - 120;
