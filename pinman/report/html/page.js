// The filter lives in the address, so a link to the page can carry it.
const controls = ["q", "rule", "level"].map((id) => document.getElementById(id));
const index = (id) =>
  [...document.getElementById(id).children].map((node) => [node, node.textContent.toLowerCase()]);
const roots = index("roots");
const findings = index("findings");

function show(items, wanted) {
  const words = controls[0].value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const [node, text] of items) {
    node.hidden = !(wanted(node.dataset) && words.every((word) => text.includes(word)));
    shown += !node.hidden;
  }
  return `${shown} of ${items.length}`;
}

function apply() {
  const [, rule, level] = controls.map((control) => control.value);
  const found = show(findings, (is) => (!rule || is.rule === rule) && (!level || is.level === level));
  document.getElementById("shown").value = `${show(roots, () => true)} roots, ${found} findings`;
}

const given = new URLSearchParams(location.hash.slice(1));
for (const control of controls) {
  control.value = given.get(control.id) ?? "";
  control.addEventListener("input", () => {
    given.set(control.id, control.value);
    history.replaceState(null, "", `#${given}`);
    apply();
  });
}
apply();
