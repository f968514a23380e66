// Draws the specs that dashboard/trends/charts.py puts on the page.

const CONFIG = { responsive: true, displayModeBar: false, displaylogo: false, showSendToCloud: false };

function readSpec(chart) {
  const style = getComputedStyle(chart);
  const resolve = (key, value) => {
    // Text comes from uploads, and stays as it is.
    const name = !key.endsWith("text") && typeof value === "string" && value.match(/^var\((--[\w-]+)\)$/)?.[1];
    return name ? style.getPropertyValue(name) : value;
  };
  return JSON.parse(chart.querySelector("script").textContent, resolve);
}

const rowsBehind = (trace, day) => trace.meta.replace("{day}", day);

// The same figures and links for the keyboard and for screen readers.
function fillTable(table, traces) {
  const heading = (row, text) => (row.appendChild(document.createElement("th")).textContent = text);
  const head = table.createTHead().insertRow();
  for (const text of ["Day", ...traces.map((trace) => trace.name)]) heading(head, text);
  const body = table.createTBody();
  traces[0].x.forEach((day, n) => {
    if (traces[0].y[n] === null) return;
    const row = body.insertRow(0);
    heading(row, day);
    for (const trace of traces) {
      const link = row.insertCell().appendChild(document.createElement("a"));
      Object.assign(link, { href: rowsBehind(trace, day), textContent: trace.y[n] });
    }
  });
}

for (const chart of document.querySelectorAll(".chart")) {
  const plot = chart.querySelector(".plot");
  const draw = () => Plotly.react(plot, { ...readSpec(chart), config: CONFIG });
  draw().then(() => plot.on("plotly_click", ({ points: [point] }) => location.assign(rowsBehind(point.data, point.x))));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  const showTable = () => fillTable(chart.querySelector("table"), readSpec(chart).data);
  chart.querySelector("details").addEventListener("toggle", showTable, { once: true });
}
